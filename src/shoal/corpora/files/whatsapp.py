"""Read a chat that WhatsApp exported, from Android or iOS."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from shoal.corpora.files.chunk import Chunk, blocks, strings, unnamed
from shoal.corpora.files.dates import parse_date, possible_orders, required_orders
from shoal.corpora.files.decoding import Text
from shoal.corpora.notes import Notes
from shoal.corpora.source import DateOrder

# Reasons for which an entry is skipped.
NOTICE = "a notice of the chat, not a message"
PLACEHOLDER = "an attachment or a deleted message"

_MAX_LINES_ABOVE = 6  # The first timestamp must be among the first so many lines.
_DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c\u2068\u2069"  # Unicode's invisible marks of the direction of writing
_DATE_TIME = r"\d{1,4}\u200f?[./-] ?\d\d?\u200f?[./-] ?\d{1,4}[^\d\n\[\]]{1,12}\d\d?[:.]\d\d"
_AM_OR_PM = r"[^\d\n\[\]:-]{0,16}?"
# An entry's timestamp, which iOS puts in square brackets and Android before a dash.
_STAMP = re.compile(
    rf"[{_DIRECTION_MARKS}]*(?:\[[{_DIRECTION_MARKS}]*({_DATE_TIME}(?:[:.]\d\d)?{_AM_OR_PM})\]\s"
    rf"|({_DATE_TIME}{_AM_OR_PM})\s[-–]\s)"
)
# A colon inside quotes belongs to a notice, such as that of a new name for the group.
_AUTHOR = re.compile(r"""((?:[^"“„«\n]|["“„«][^"“”»\n:]*["“”»]){1,60}?):(?:\s|$)""")
_DELETED = (
    "This message was deleted|You deleted this message|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|"
    "Se eliminó este mensaje|Eliminaste este mensaje|Ce message a été supprimé|Vous avez supprimé ce message|"
    "Mensagem apagada|Esta mensagem foi apagada|Você apagou esta mensagem|Questo messaggio è stato eliminato|"
    "Hai eliminato questo messaggio|Dit bericht is verwijderd|Missed (?:voice|video) call|null"
)
# What WhatsApp itself writes in a message: placeholders for deletions and attachments, and the note of an edit.
_NOT_TYPED = re.compile(
    rf"\A(?:{_DELETED})\.?\Z"
    r"|\A<[^<>\n]{1,60}>$"  # Android's "<Media omitted>", in any language
    r"|\A\u200e?[^\n]{1,120}\.\w{2,4} "
    r"\((?:file attached|Datei angehängt|archivo adjunto|fichier joint|arquivo anexado)\)$"
    r"|\A\u200e?[A-Z]{3}-\d{8}-WA\d+\.\w+ \([^()\n]+\)$"
    r"|\A[^\n]+\.\w{2,4} (?:• [^\n]+ )?\u200e(?:[^<\n]+|<[^\n]+:[^\n]+>)\Z"  # A document on iOS.
    r"| ?\u200e(?:<[^<>\n]+>|[\w ]{1,20} (?:omitted|weggelassen|omitid[oa]|absente?|ocultad[oa]|omess[oa]))\Z"
    r"| <[^<>\n]{0,30}(?:edited|bearbeitet|editó|editada|modifié|modificato|bewerkt)[^<>\n]{0,20}>\Z",
    re.MULTILINE,
)


def is_whatsapp(text: Text) -> bool:
    """Whether a file is a WhatsApp chat: its entries start with a timestamp, and most have an author.

    The authors tell a chat from a log. One author is enough if the file's name says WhatsApp.
    """
    lines = text.sample.lstrip().split("\n")
    if not any(map(_STAMP.match, lines[:_MAX_LINES_ABOVE])):
        return False
    has_author = [bool(_AUTHOR.match(entry)) for _, _, entry in _entries(lines)]
    # A chat below a title needs stronger evidence, since a list of texts or a table may quote one.
    if not _STAMP.match(lines[0]) and (sum(has_author) < max(3, len(lines) / 2) or text.file.suffix != ".txt"):
        return False
    return 2 * sum(has_author) >= len(has_author) or (
        any(has_author) and re.search("(?i)whatsapp", text.file.name) is not None
    )


def whatsapp_chunks(text: Text, given: DateOrder | None, notes: Notes) -> Iterator[Chunk]:
    """Read a chat's messages into the columns `text`, `time` and `author`."""
    name = text.file.name
    stamps = [stamp for _, stamp, _ in _entries(text.lines())]
    order = given or _infer_order(stamps, name, notes)
    is_dated = bool(order) or not any(map(possible_orders, stamps))
    if not is_dated:
        notes.remarks.append(f"The dates of {name} could be day-first or month-first. Give --date-order to use them.")
    lines_above = takewhile(lambda line: not _STAMP.match(line.lstrip()), text.lines())
    if above := sum(bool(line.strip()) for line in lines_above):
        notes.skipped["above the first message"] += above
    for block in blocks(_messages(text, notes)):
        numbers, rows = zip(*block, strict=True)
        columns = dict(zip(("text", "time", "author"), map(strings, zip(*rows, strict=True)), strict=True))
        aliases = {"text": [unnamed(1), "message"], "time": ["date"], "author": ["sender"]}
        yield Chunk(name, columns, "line", numbers, aliases, "text", "time" if is_dated else None, order)


def _entries(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Yield each entry of a chat as its first line's number, its timestamp, and all the text up to the next."""
    start = 0
    stamp = ""
    parts = list[str]()
    for number, line in enumerate(lines, start=1):
        if match := _STAMP.match(line if start else line.lstrip()):
            if start:
                yield start, stamp, "".join(parts).rstrip()
            start = number
            stamp = _without_direction_marks(match[1] or match[2])
            parts = [match.string[match.end() :]]
        else:
            parts.append(line)
    if start:
        yield start, stamp, "".join(parts).rstrip()


def _messages(text: Text, notes: Notes) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the text, time and author of each entry that a person typed. Count the others."""
    for number, stamp, entry in _entries(text.lines()):
        author = _AUTHOR.match(entry)
        typed = _NOT_TYPED.sub("", entry[author.end() :]).strip() if author else ""
        if not author or typed.startswith("\u200e"):  # On iOS, a notice has an author and starts with this mark.
            notes.skipped[NOTICE] += 1
        elif not typed:
            notes.skipped[PLACEHOLDER] += 1
        else:
            yield number, [typed, stamp, _without_direction_marks(author[1]).removeprefix("~").strip()]


def _without_direction_marks(words: str) -> str:
    return " ".join(re.sub(f"[{_DIRECTION_MARKS}]", "", words).split())


def _infer_order(stamps: list[str], name: str, notes: Notes) -> DateOrder | None:
    """Infer whether the chat's dates have the day or the month first, or return None if nothing settles it.

    If no day is past the 12th, the order is the one in which the chat moves by the smaller steps.
    """
    if required := required_orders(stamps):
        return required[0]
    if re.match(r"\d\d?\.", stamps[0]):  # No country puts the month first and dots after it.
        return "day-first"

    def days_travelled(order: DateOrder) -> int:
        days = [time.toordinal() for stamp in stamps if (time := parse_date(stamp, order))]
        return sum(abs(later - earlier) for earlier, later in pairwise(days))

    by_day, by_month = days_travelled("day-first"), days_travelled("month-first")
    if by_day == by_month:
        return None
    order: DateOrder = "day-first" if by_day < by_month else "month-first"
    notes.remarks.append(f"Took the dates of {name} as {order}, which keeps them closer. If not, give --date-order.")
    return order
