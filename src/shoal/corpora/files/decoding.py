"""Detect a file's encoding, and read the file as text."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from shoal.corpora.files import limits
from shoal.corpora.files.inputs import FORMATS, Input
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.errors import ShoalError

_SAMPLE_CHARACTERS = 1 << 17
_EVIDENCE_BYTES = 200_000  # the most that chardet is shown
_LONG_ASCII = re.compile(rb"([\x01-\x7f]{100})[\x01-\x7f]+([\x01-\x7f]{100})")
_OLDER_ENCODINGS = ("mac-roman", "iso8859-2")  # Excel's Macintosh CSV, and Latin-2
# The commonest accented letters in Excel's MS-DOS CSV. chardet may choose cp850 only if the file has one, since it
# otherwise takes the curly quotes of English for cp850.
_DOS_LETTERS = re.compile(rb"[\x81-\x84\x87\x88][a-z]")
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1a]")
_ZERO_TAIL = bytes(16)  # A copy that reserves its space first leaves zeros where it stopped.


@dataclass(frozen=True)
class Text:
    """A file that is known to decode. Every kind of line end reads as a newline."""

    file: Input
    encoding: str
    sample: str  # Whole lines from the start.

    def lines(self) -> Iterator[str]:
        limit = limits.MAX_LINE_CHARACTERS
        with self.file.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, _error_handler(self.encoding))
            for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), start=1):
                if len(line) > limit:
                    raise ShoalError(
                        f"{self.file.name}, line {number}: longer than {limit:,} characters, which is the limit. "
                        "Put one text on each line."
                    )
                yield line.removeprefix("\ufeff")  # Files that were joined keep each one's BOM.

    def whole(self) -> str:
        return self.file.load().decode(self.encoding, _error_handler(self.encoding)).removeprefix("\ufeff")


def decode(file: Input, given: str | None, notes: Notes) -> Text:
    """Check that a file is text, and settle its encoding.

    The whole file is checked, since the first accent can come on its last line.
    """
    encoding = given or "utf-8"
    bad_line = _first_bad_line(file, encoding)
    # UTF-16 can pass for UTF-8 with NULs.
    if not given and (bad_line or b"\0" in next(file.blocks(), b"")):
        encoding = _detect_encoding(file)
        bad_line = _first_bad_line(file, encoding)
    with file.open() as stream:
        sample = io.TextIOWrapper(stream, encoding, "replace").read(_SAMPLE_CHARACTERS)
    if not given and _is_binary(sample):
        raise ShoalError(f"{file.name} is not text, or a kind of file that Shoal knows. {FORMATS}")
    if bad_line:
        raise ShoalError(
            f"{file.name}, line {bad_line}: not {encoding} text. Name its encoding with --encoding, "
            f"or save it as UTF-8. {IF_CUT_SHORT}"
        )
    if not given and not encoding.startswith("utf"):
        notes.remarks.append(
            f"{file.name} is not UTF-8, and was read as {encoding}. If its letters look wrong, give --encoding."
        )
    if len(sample) == _SAMPLE_CHARACTERS:
        sample = sample[: sample.rfind("\n") + 1] or sample
    return Text(file, encoding, sample.removeprefix("\ufeff"))


def _error_handler(encoding: str) -> str:
    """The codec's error handler. A Unicode encoding lets lone surrogates through, to be replaced later."""
    return "surrogatepass" if codecs.lookup(encoding).name.startswith("utf") else "strict"


def _is_binary(start: str) -> bool:
    return start.startswith("%PDF-") or len(_CONTROLS.findall(start)) > 8 + len(start) / 20


def _first_bad_line(file: Input, encoding: str) -> int | None:
    """The number of the first line that does not decode, or None if all do.

    A file that ends in zero bytes is an error, and so is a line too long to load.
    """
    decoder = codecs.getincrementaldecoder(encoding)(_error_handler(encoding))
    line = 1
    unbroken = 0  # bytes since the last block with a line break
    tail = b""
    for block in chain(file.blocks(), [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
        except UnicodeError:  # UTF-16 was asked for, and there is no BOM.
            return line
        line += text.count("\n")
        unbroken = 0 if "\n" in text or "\r" in text else unbroken + len(block)
        limits.check_size(file.name, unbroken, loaded_whole=True)
        tail = (tail + block[-len(_ZERO_TAIL) :])[-len(_ZERO_TAIL) :]
    if tail == _ZERO_TAIL:
        raise ShoalError(f"{file.name}, line {line}: it ends in zero bytes, as a half-copied file does. {IF_CUT_SHORT}")
    return None


def _detect_encoding(file: Input) -> str:
    """Guess a file's encoding with chardet."""
    import chardet
    from chardet.registry import REGISTRY

    evidence = b""
    for block in file.blocks():  # chardet looks at only so much, and long runs of ASCII tell it nothing.
        evidence = _LONG_ASCII.sub(rb"\1\2", evidence + block)
        if len(evidence) > _EVIDENCE_BYTES:
            break
    modern = [name for name, known in REGISTRY.items() if known.era & chardet.EncodingEra.MODERN_WEB]
    dos = ["cp850"] if _DOS_LETTERS.search(evidence) else []
    guess = chardet.detect(
        evidence, max_bytes=_EVIDENCE_BYTES, prefer_superset=True, include_encodings=[*modern, *_OLDER_ENCODINGS, *dos]
    )
    encoding = (guess["encoding"] or "utf-8").lower()
    return encoding if encoding.startswith("utf") or not _is_mostly_utf8(evidence) else "utf-8"


def _is_mostly_utf8(content: bytes) -> bool:
    """Whether most of the content beyond ASCII is valid UTF-8.

    Such a file is damaged UTF-8, and a code page would garble all of its sound letters.
    """
    text = content.decode("utf-8", "replace")
    return len(re.findall(r"[^\0-\x7f\ufffd]", text)) >= text.count("\ufffd")
