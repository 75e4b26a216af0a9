"""The messages in a Slack export, and the tweets in a Twitter archive."""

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

_WRITTEN = (None, "bot_message", "file_comment", "file_share", "me_message", "reply_broadcast", "thread_broadcast")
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
    """One day of one channel. Slack's own fields stay, and `time`, `author` and `channel` are added."""
    name, messages = text.file.name, []
    people = _people(text.file.people) if text.file.people else {}
    for number, message in enumerate(_objects(load_json(text.whole(), name), name), start=1):
        if message.get("subtype") not in _WRITTEN:
            notes.skipped[NOTICE] += 1
            continue
        user, stamp = str(message.get("user", "")), str(message.get("ts", ""))
        if _SLACK_TIME.fullmatch(stamp):
            stamp = f"{datetime.fromtimestamp(float(stamp), UTC):%Y-%m-%d %H:%M:%S}"
        author = people.get(user) or _name(message.get("user_profile")) or message.get("username") or user
        added = {"text": message.get("text"), "time": stamp, "author": author, "channel": PurePath(name).parent.name}
        messages.append((number, message | added))
    return (replace(chunk, text="text", time="time") for chunk in record_chunks(messages, name, "record"))


@lru_cache(maxsize=1)
def _people(users: Input) -> dict[str, str]:
    listed = _objects(load_json(decode(users, None, Notes()).whole(), users.name), users.name)
    return {str(user.get("id")): _name(user.get("profile")) or _name(user) for user in listed}


def _name(person: Any) -> str:
    return str(person.get("real_name") or person.get("name") or "") if isinstance(person, dict) else ""


def is_tweets(text: Text) -> bool:
    return bool(_TWEETS.match(text.sample))


def tweet_chunks(text: Text) -> Iterator[Chunk]:
    """The file is JSON behind one assignment. Each tweet is wrapped in an object, except in early archives."""
    name = text.file.name
    listed = _objects(load_json(_TWEETS.sub("", text.whole(), count=1).rstrip().removesuffix(";"), name), name)
    for chunk in record_chunks(enumerate((one.get("tweet", one) for one in listed), start=1), name, "record"):
        words, time = (column if column in chunk.columns else None for column in ("full_text", "created_at"))
        yield replace(chunk, aliases={"full_text": ["text"], "created_at": ["time"]}, text=words, time=time)


def _objects(value: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(one, dict) for one in value):
        raise ShoalError(f"{name} is not a list of records, as it is when exported. Export it again.")
    return value
