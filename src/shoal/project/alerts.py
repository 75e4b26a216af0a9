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

VARIABLE, NOTE = "SHOAL_NOTIFY", Path(PRIVATE, "attempt.json")
REMIND = timedelta(hours=20)  # of a failure that goes on
MAX_LINES, LONGEST_LINE, MAX_UNSENT = 12, 600, 7
# Characters that look alike, and that no chat program takes for a mention, markup or a command.
INERT = str.maketrans(dict(zip("@<>&*_~`[]|#\\{}", "＠‹›＆∗＿∼ˋ［］｜＃＼｛｝", strict=True)))


@dataclass(frozen=True)
class Finding:
    kind: str  # failed, held-back, new-topic or burst
    words: str
    quotation: str = ""  # a typical text. It stays out of Prefect's history, which `shoal forget` cannot reach.

    @property
    def with_quotation(self) -> str:
        return f"{self.words.removesuffix('.')}, such as “{self.quotation}”." if self.quotation else self.words


Emit = Callable[[Finding], None]


@contextmanager
def attempt(root: Path, emit: Emit, recorded: list[str]) -> Iterator[None]:
    """Around a refresh, which adds to `recorded`. A version's news is told even if its push then fails."""
    before, now = _read_note(root), datetime.now(UTC).replace(microsecond=0)
    note = {"time": now.isoformat(), "told": before.get("told"), "unsent": (unsent := before.get("unsent", {}))}
    write_json({**note, "outcome": "running", "pid": os.getpid()}, root / NOTE)
    findings = list[Finding]()
    try:
        yield
        note = {**note, "outcome": "done", "told": None}
    except Exception as error:
        cause = without_secrets(str(error) if isinstance(error, ShoalError | OSError) else repr(error))
        kind = "held-back" if isinstance(error, HeldBackError) else "failed"
        note, told = {**note, "outcome": kind, "message": cause}, before.get("told")
        sign = re.sub(r"\d+", "", cause)
        if not told or told["sign"] != sign or now - datetime.fromisoformat(told["time"]) > REMIND:
            findings.append(Finding(kind, _safe_cause(root, cause)))
            note["told"] = {"sign": sign, "time": now.isoformat()}
        raise
    finally:
        if not _tell(root, findings, recorded, unsent, emit):
            note["told"] = None
        with suppress(OSError):  # A full disk may be what failed.
            write_json({"outcome": "stopped", **note}, root / NOTE)


def last_failure(root: Path) -> dict[str, str] | None:
    """The `time`, `outcome` and `message` of the last refresh here, unless that ended well or is still at work."""
    note = _read_note(root)
    if note.get("outcome", "done") == "done" or (note["outcome"] == "running" and psutil.pid_exists(note["pid"])):
        return None
    outcome = note["outcome"].replace("running", "stopped")
    return {"time": note["time"], "outcome": outcome, "message": note.get("message", "It was stopped before its end.")}


def inert(words: str) -> str:
    """On one line, and with nothing that could ping, format or become a link."""
    return re.sub(r"(?<=\w)\.(?=[^\W\d]{2})", "․", printable(words)[:LONGEST_LINE].translate(INERT)).replace(
        "://", ":∕∕"
    )


def _read_note(root: Path) -> dict[str, Any]:
    with suppress(ShoalError):
        return read_json(root / NOTE)
    return {}


def _safe_cause(root: Path, cause: str) -> str:
    """An error may quote a cell. If the settings cannot be read, the strictest hold."""
    from shoal.report.safe.masking import mask

    report = Report(mask=True, quotes=False)
    with suppress(ShoalError, OSError):
        report = load_settings(root).report
    cause = cause if report.quotes else re.sub(r'".*"|(?<!\w)\'.*\'', "…", first_line(cause))
    return mask(cause) if report.mask else cause


def _tell(root: Path, findings: list[Finding], recorded: list[str], unsent: dict[str, list[str]], emit: Emit) -> bool:
    """Whether it all went out. Nothing that happens here fails the refresh.

    `unsent` has, by the place of an address, the versions whose news has not reached it. They are tried again.
    """
    addresses, went_out = os.environ.get(VARIABLE, "").split(), True

    @cache
    def news(version: str) -> list[Finding]:
        from shoal.project.news import news_of

        with suppress(*[ShoalError] * (version not in recorded)):  # An older version may have been removed.
            return list(news_of(root, version))
        return []

    try:
        if emit is not no_events:
            for finding in chain(findings, *map(news, recorded)):
                emit(finding)
        for place, address in enumerate(addresses, start=1):
            unsent[str(place)] = versions = [*unsent.get(str(place), ()), *recorded][-MAX_UNSENT:]
            if not (own := [*findings, *chain(*map(news, versions))]) or _notify(root, own, address):
                del unsent[str(place)]
            else:  # An address is a secret, so only its place is named.
                say(f"Warning: the alert did not reach address {place} of {VARIABLE}. Check it with `apprise -vv`.")
                went_out = False
    except Exception as error:
        say(f"Warning: no alert was sent ({type(error).__name__}).")
        return False
    return went_out


def no_events(_: Finding) -> None:
    """For a refresh outside Prefect."""


def _notify(root: Path, findings: list[Finding], address: str) -> bool:
    """One message for them all, or several if the service limits their length."""
    import apprise

    logging.getLogger("apprise").disabled = True
    headings = {"failed": "the refresh failed", "held-back": "the refresh was held back"}
    headings |= {"new-topic": "a new topic", "burst": "a burst"}
    title = inert(
        f"Shoal, {root.resolve().name}: {', and '.join(dict.fromkeys(headings[one.kind] for one in findings))}"
    )
    lines = [inert(finding.with_quotation) for finding in findings[:MAX_LINES]]
    lines += [f"The report has {len(findings) - MAX_LINES:,} more."] * (len(findings) > MAX_LINES)
    kind = apprise.NotifyType.FAILURE if findings[0].kind in ("failed", "held-back") else apprise.NotifyType.INFO
    if not (services := apprise.Apprise()).add(address):
        return False
    for service in services:
        service.overflow_mode = apprise.OverflowMode.SPLIT
    return bool(services.notify("\n".join(lines), title, kind, apprise.NotifyFormat.TEXT))
