"""Bytes to text: which encoding a file has, and its lines."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from charset_normalizer import from_bytes

from shoal.corpora.files import limits
from shoal.corpora.files.inputs import FORMATS, Input
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.errors import ShoalError

_SAMPLE_CHARACTERS = 1 << 17
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_OTHER_ENCODINGS = [
    "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "koi8_r", "cp932", "euc_jp", "gb18030", "big5", "cp949",
    "mac_roman", "cp850",
]  # fmt: skip
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1a]")
_UNWRITTEN = bytes(16)  # A copy that reserves its space first leaves zeros where it stopped.


@dataclass(frozen=True)
class Text:
    """A file that is known to decode. Every kind of line end reads as a newline."""

    file: Input
    encoding: str
    sample: str  # Whole lines from the start.

    def lines(self) -> Iterator[str]:
        limit = limits.MAX_LINE_CHARACTERS
        with self.file.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, _errors(self.encoding))
            for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), start=1):
                if len(line) > limit:
                    raise ShoalError(
                        f"{self.file.name}, line {number}: longer than {limit:,} characters, which is the limit. "
                        "Put one text on each line."
                    )
                yield line.removeprefix("\ufeff")  # Files that were joined keep each one's mark.

    def whole(self) -> str:
        return self.file.load().decode(self.encoding, _errors(self.encoding)).removeprefix("\ufeff")


def decode(file: Input, given: str | None, notes: Notes) -> Text:
    """Settle the encoding on the whole file, as the first accent can come on its last line."""
    with file.open() as stream:
        start = stream.read(_SAMPLE_CHARACTERS)
    encoding = given or _wide_encoding(start) or "utf-8"
    if not given and _is_binary(start.decode(encoding, "ignore").rstrip("\0")):
        raise ShoalError(f"{file.name} is not text, or a kind of file that Shoal knows. {FORMATS}")
    fault = _first_fault(file, encoding)
    if fault and not given and encoding == "utf-8" and (guess := _legacy_encoding(file)):
        encoding, fault = guess, _first_fault(file, guess)
        notes.remarks.append(
            f"{file.name} is not UTF-8, and was read as {guess}. If its letters look wrong, give --encoding."
        )
    if fault:
        raise ShoalError(
            f"{file.name}, line {fault}: not {encoding} text. Name its encoding with --encoding, "
            f"or save it as UTF-8. {IF_CUT_SHORT}"
        )
    with file.open() as stream:
        sample = io.TextIOWrapper(stream, encoding, _errors(encoding)).read(_SAMPLE_CHARACTERS)
    if len(sample) == _SAMPLE_CHARACTERS:
        sample = sample[: sample.rfind("\n") + 1] or sample
    return Text(file, encoding, sample.removeprefix("\ufeff"))


def _errors(encoding: str) -> str:
    return "surrogatepass" if codecs.lookup(encoding).name.startswith("utf") else "strict"


def _is_binary(start: str) -> bool:
    return start.startswith("%PDF-") or len(_CONTROLS.findall(start)) > 8 + len(start) / 20


def _wide_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero halves of its spaces, digits and line ends.
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) >= max(3, len(start) / 50) and min(even, odd) <= max(even, odd) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _first_fault(file: Input, encoding: str) -> int | None:
    """The first line that does not decode."""
    decoder = codecs.getincrementaldecoder(encoding)(_errors(encoding))
    line, unbroken, end = 1, 0, b""
    for block in chain(file.blocks(), [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
        except UnicodeError:  # UTF-16 was asked for, and there is no mark.
            return line
        line += text.count("\n")
        unbroken = 0 if "\n" in text or "\r" in text else unbroken + len(block)
        limits.check_size(file.name, unbroken, loaded_whole=True)
        end = (end + block[-len(_UNWRITTEN) :])[-len(_UNWRITTEN) :]
    if end == _UNWRITTEN:
        raise ShoalError(f"{file.name}, line {line}: it ends in zero bytes, as a half-copied file does. {IF_CUT_SHORT}")
    return None


def _legacy_encoding(file: Input) -> str | None:
    """None for UTF-8 with faults, which any other encoding would garble."""
    sample = b""
    for block in file.blocks():
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        if len(sample) >= _SAMPLE_CHARACTERS:
            sample = sample[: sample.rfind(b"\n", 0, _SAMPLE_CHARACTERS) + 1] or sample[:_SAMPLE_CHARACTERS]
            break
    as_utf8 = sample.decode("utf-8", "replace")
    faults = as_utf8.count("\ufffd")
    if sample.startswith(codecs.BOM_UTF8) or len(re.findall(r"[^\0-\x7f\ufffd]", as_utf8)) >= faults:
        return None
    # Western text has its accents one or two at a time, and little use for the bytes that Windows added.
    high = len(re.findall(rb"[\x80-\xff]", sample))
    unusual = sum(map(len, re.findall(rb"[\xa1-\xff]{3,}|[\x81-\x83\x86-\x90\x98\x9a\x9d-\x9f]", sample)))
    if unusual <= 4 + high / 4:
        return "windows-1252"
    best = from_bytes(sample, cp_isolation=["cp1252", *_OTHER_ENCODINGS]).best()
    return best.encoding if best else None
