"""Read the messages in a Slack export, and the tweets in a Twitter archive."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from shoal.corpora.files.chunk import Chunk
from shoal.corpora.files.decoding import Text, decode
from shoal.corpora.files.inputs import SLACK_DAY, Input
from shoal.corpora.files.json_values import load_json, record_chunks
from shoal.corpora.files.whatsapp import NOTICE
from shoal.corpora.notes import Notes
from shoal.errors import ShoalError

# The subtypes of Slack's real messages. Any other is a notice, such as that someone has joined.
_MESSAGE_SUBTYPES = (
    None,
    "bot_message",
    "file_comment",
    "file_share",
    "me_message",
    "reply_broadcast",
    "thread_broadcast",
)
_SLACK_TIME = re.compile(r"\d{9,10}\.\d+")
_TWEETS = re.compile(r"\s*window\.YTD\.\w*tweets?\.part\d+\s*=")


def is_slack(text: Text) -> bool:
    return bool(
        SLACK_DAY.fullmatch(PurePath(text.file.name).name)
        and re.match(r"\s*\[\s*\{", text.sample)
        and re.search(r'"type":\s*"message"', text.sample)
        and re.search(rf'"ts":\s*"{_SLACK_TIME.pattern}"', text.sample)
    )


def slack_chunks(text: Text, notes: Notes) -> Iterator[Chunk]:
    """Read one day of one Slack channel. Slack's own fields stay, and `time`, `author` and `channel` are added."""
    name = text.file.name
    messages = []
    user_names = _user_names(text.file.slack_users) if text.file.slack_users else {}
    for number, message in enumerate(_require_records(load_json(text.whole(), name), name), start=1):
        if message.get("subtype") not in _MESSAGE_SUBTYPES:
            notes.skipped[NOTICE] += 1
            continue
        user, stamp = str(message.get("user", "")), str(message.get("ts", ""))
        if _SLACK_TIME.fullmatch(stamp):
            stamp = f"{datetime.fromtimestamp(float(stamp), UTC):%Y-%m-%d %H:%M:%S}"
        author = user_names.get(user) or _name(message.get("user_profile")) or message.get("username") or user
        added = {"text": message.get("text"), "time": stamp, "author": author, "channel": PurePath(name).parent.name}
        messages.append((number, message | added))
    return (replace(chunk, text="text", time="time") for chunk in record_chunks(messages, name, "record"))


@lru_cache(maxsize=1)
def _user_names(users: Input) -> dict[str, str]:
    """Each Slack user's name, by id."""
    listed = _require_records(load_json(decode(users, None, Notes()).whole(), users.name), users.name)
    return {str(user.get("id")): _name(user.get("profile")) or _name(user) for user in listed}


def _name(person: Any) -> str:
    return str(person.get("real_name") or person.get("name") or "") if isinstance(person, dict) else ""


def is_tweets(text: Text) -> bool:
    return bool(_TWEETS.match(text.sample))


def tweet_chunks(text: Text) -> Iterator[Chunk]:
    """Read the tweets.js of a Twitter archive, which is JSON after one JavaScript assignment.

    Each tweet is wrapped in an object, except in early archives.
    """
    name = text.file.name
    tweets = _require_records(load_json(_TWEETS.sub("", text.whole(), count=1).rstrip().removesuffix(";"), name), name)
    for chunk in record_chunks(enumerate((item.get("tweet", item) for item in tweets), start=1), name, "record"):
        text_column, time_column = (
            column if column in chunk.columns else None for column in ("full_text", "created_at")
        )
        yield replace(
            chunk, aliases={"full_text": ["text"], "created_at": ["time"]}, text=text_column, time=time_column
        )


def _require_records(value: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise ShoalError(f"{name} is not a list of records, as it is when exported. Export it again.")
    return value
