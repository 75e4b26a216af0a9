"""Tell people that a refresh failed or found something, and remember how the last one ended."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import psutil

from shoal.corpora.notes import printable
from shoal.corpora.origins.origin import without_secrets
from shoal.errors import ShoalError, first_line
from shoal.formats import read_json, write_json
from shoal.progress import say
from shoal.project.gate import HeldBackError
from shoal.settings.models import Report
from shoal.settings.params import load_settings
from shoal.store.layout import PRIVATE

NOTIFY_VARIABLE = "SHOAL_NOTIFY"  # the environment variable that lists the addresses to alert
ATTEMPT_NOTE = Path(PRIVATE, "attempt.json")  # how the last refresh ended, and which alerts are still to be sent
REMINDER_INTERVAL = timedelta(hours=20)  # before the same failure is reported again
MAX_LINES = 12  # findings in one alert
LONGEST_LINE = 600  # characters
MAX_UNSENT_VERSIONS = 7  # versions whose news is kept for an address that cannot be reached
# Maps each character that a chat program may take for a mention, markup or a command to a harmless lookalike.
LOOKALIKES = str.maketrans(dict(zip("@<>&*_~`[]|#\\{}", "＠‹›＆∗＿∼ˋ［］｜＃＼｛｝", strict=True)))


@dataclass(frozen=True)
class Finding:
    """One thing to alert people to: a refresh that failed or was held back, a new topic, or a burst."""

    kind: str  # failed, held-back, new-topic or burst
    words: str
    quotation: str = ""  # a typical text. It stays out of Prefect's history, which `shoal forget` cannot reach.

    @property
    def with_quotation(self) -> str:
        return f"{self.words.removesuffix('.')}, such as “{self.quotation}”." if self.quotation else self.words


Emit = Callable[[Finding], None]


@contextmanager
def attempt(root: Path, emit: Emit, recorded: list[str]) -> Iterator[None]:
    """Wrap a refresh: note how it ends, and send alerts of its failure or of its versions' news.

    The refresh adds each version's name to `recorded`, so the news is sent even if the push then fails.
    """
    last_note, now = _read_note(root), datetime.now(UTC).replace(microsecond=0)
    unsent = last_note.get("unsent", {})
    note = {"time": now.isoformat(), "told": last_note.get("told"), "unsent": unsent}
    write_json({**note, "outcome": "running", "pid": os.getpid()}, root / ATTEMPT_NOTE)
    findings = list[Finding]()
    try:
        yield
        note = {**note, "outcome": "done", "told": None}
    except Exception as error:
        cause = without_secrets(str(error) if isinstance(error, ShoalError | OSError) else repr(error))
        kind = "held-back" if isinstance(error, HeldBackError) else "failed"
        note = {**note, "outcome": kind, "message": cause}
        last_alert = last_note.get("told")
        signature = re.sub(r"\d+", "", cause)  # Failures that differ only in their numbers count as the same.
        if (
            not last_alert
            or last_alert["sign"] != signature
            or now - datetime.fromisoformat(last_alert["time"]) > REMINDER_INTERVAL
        ):
            findings.append(Finding(kind, _safe_cause(root, cause)))
            note["told"] = {"sign": signature, "time": now.isoformat()}
        raise
    finally:
        if not _send_alerts(root, findings, recorded, unsent, emit):
            note["told"] = None
        with suppress(OSError):  # A full disk may be what failed.
            write_json({"outcome": "stopped", **note}, root / ATTEMPT_NOTE)


def last_failure(root: Path) -> dict[str, str] | None:
    """The `time`, `outcome` and `message` of the last refresh here, unless that ended well or is still at work."""
    note = _read_note(root)
    if note.get("outcome", "done") == "done" or (note["outcome"] == "running" and psutil.pid_exists(note["pid"])):
        return None
    outcome = note["outcome"].replace("running", "stopped")
    return {"time": note["time"], "outcome": outcome, "message": note.get("message", "It was stopped before its end.")}


def escape_for_chat(words: str) -> str:
    """Make text safe to post in a chat: one line, with nothing that could ping, format or become a link."""
    line = printable(words)[:LONGEST_LINE].translate(LOOKALIKES)
    line = re.sub(r"(?<=\w)\.(?=[^\W\d]{2})", "․", line)  # the dots of what could be a domain name
    return line.replace("://", ":∕∕")


def _read_note(root: Path) -> dict[str, Any]:
    with suppress(ShoalError):
        return read_json(root / ATTEMPT_NOTE)
    return {}


def _safe_cause(root: Path, cause: str) -> str:
    """Make an error's message, which may quote a cell, as safe as the report.

    If the settings cannot be read, the strictest apply.
    """
    from shoal.report.safe.masking import mask

    report = Report(mask=True, quotes=False)
    with suppress(ShoalError, OSError):
        report = load_settings(root).report
    cause = cause if report.quotes else re.sub(r'".*"|(?<!\w)\'.*\'', "…", first_line(cause))
    return mask(cause) if report.mask else cause


def _send_alerts(
    root: Path, findings: list[Finding], recorded: list[str], unsent: dict[str, list[str]], emit: Emit
) -> bool:
    """Send the findings and the new versions' news, and return whether all went out. This never fails the refresh.

    `unsent` lists the versions whose news has not reached an address, by that address's position. They are tried again.
    """
    addresses, all_sent = os.environ.get(NOTIFY_VARIABLE, "").split(), True

    @cache
    def news(version: str) -> list[Finding]:
        from shoal.project.news import news_of

        tolerated = [] if version in recorded else [ShoalError]  # An older version may have been removed.
        with suppress(*tolerated):
            return list(news_of(root, version))
        return []

    try:
        if emit is not no_events:
            for finding in chain(findings, *map(news, recorded)):
                emit(finding)
        for number, address in enumerate(addresses, start=1):
            unsent[str(number)] = versions = [*unsent.get(str(number), ()), *recorded][-MAX_UNSENT_VERSIONS:]
            to_send = [*findings, *chain(*map(news, versions))]
            if not to_send or _notify(root, to_send, address):
                del unsent[str(number)]
            else:  # An address is a secret, so only its position is named.
                say(
                    f"Warning: the alert did not reach address {number} of {NOTIFY_VARIABLE}. "
                    "Check it with `apprise -vv`."
                )
                all_sent = False
    except Exception as error:
        say(f"Warning: no alert was sent ({type(error).__name__}).")
        return False
    return all_sent


def no_events(_: Finding) -> None:
    """Emit nothing, for a refresh outside Prefect."""


def _notify(root: Path, findings: list[Finding], address: str) -> bool:
    """Send the findings to one address, and return whether that worked.

    They go in one message, or in several if the service limits their length.
    """
    import apprise

    logging.getLogger("apprise").disabled = True
    headings = {"failed": "the refresh failed", "held-back": "the refresh was held back"}
    headings |= {"new-topic": "a new topic", "burst": "a burst"}
    subjects = dict.fromkeys(headings[finding.kind] for finding in findings)
    title = escape_for_chat(f"Shoal, {root.resolve().name}: {', and '.join(subjects)}")
    lines = [escape_for_chat(finding.with_quotation) for finding in findings[:MAX_LINES]]
    if len(findings) > MAX_LINES:
        lines.append(f"The report has {len(findings) - MAX_LINES:,} more.")
    kind = apprise.NotifyType.FAILURE if findings[0].kind in ("failed", "held-back") else apprise.NotifyType.INFO
    if not (services := apprise.Apprise()).add(address):
        return False
    for service in services:
        service.overflow_mode = apprise.OverflowMode.SPLIT
    return bool(services.notify("\n".join(lines), title, kind, apprise.NotifyFormat.TEXT))
