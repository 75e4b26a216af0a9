"""Refuse the formats that Shoal does not read, so that their lines do not pass for texts."""

import re
from typing import NamedTuple

from shoal.corpora.files.decoding import Text
from shoal.errors import ShoalError


class Format(NamedTuple):
    """A format that Shoal does not read: how to recognise it, and how the user can convert it."""

    name: str
    start: str  # A pattern for the start of such a file, which a list of texts about the format must not match.
    advice: str
    suffixes: tuple[str, ...] = ()
    hint: str = ""  # A weaker pattern, which is enough anywhere in the sample of a file with one of those endings.


_MAIL_ADVICE = "Write each message's subject and body to a CSV file, as with Python's mailbox and csv modules"
_GENERAL_ADVICE = "Convert it to CSV or JSON, with one text in each row"
_SQL = r"(?:CREATE TABLE (?:[^\n(]+\(\s*|.+\);)$|INSERT INTO .+VALUES\s*(?:\(.*[,;])?$|COPY .+ FROM stdin;)"
_FORMATS = (
    Format(
        "an HTML page",
        r"(?i:<!doctype html|<html)(?:(?!.*(?i:</html>)).*\n\s*<|.*\s*\Z)",
        "If its texts are in a table, give it the ending .html. Otherwise save them one a line",
    ),
    Format(
        "XML",
        r"<\?xml\s|<!DOCTYPE (?!html)|<[\w:.-]+(?:\s[^<>]*)?>\s*\n\s*<\w|<([\w:.-]+)[^<>]*><\w[^\n]*</\1>\s*\Z",
        "Convert it to CSV, as with pandas.read_xml(FILE).to_csv(NEW)",
        (".xml", ".rss", ".atom", ".xliff"),
        r"\A<",
    ),
    Format(
        "an SQL dump",
        rf"(?:(?:--|/\*|(?:SET|BEGIN|PRAGMA|DROP|USE|CREATE|START|LOCK)\b[^\n]*;$)[\s\S]*?^)?{_SQL}",
        "Load it into its database, and export the table as CSV",
        (".sql",),
        r"(?i)^\s*(?:create table|insert into|copy) ",
    ),
    Format(
        "JavaScript",
        r"(?://.*\n\s*)*(?:(?:(?:export )?(?:var|let|const) |window\.|module\.)[\w.$]+\s*=|export default|[\w.$]+\()"
        r"\s*(?:\[\s*(?:[\[{\"']|\]\s*;?\s*\Z)|\{\s*(?:$|[\"']?\w+[\"']?\s*:))",
        "If it holds JSON, delete what is around the outer brackets and save it as .json",
        (".js", ".mjs"),
        r"[;{]$",
    ),
    Format("a mailbox", r"From \S+ +\w{3} \w{3} [^\n]*\d\n[\w-]+: ", _MAIL_ADVICE, (".mbox", ".mbx"), r"\AFrom "),
    Format(
        "an e-mail",
        r"(?:[\w-]+: .*\n(?:[ \t].*\n)*){2,}?(?i:MIME-Version|Message-ID|Content-Type): ",
        _MAIL_ADVICE,
        (".eml",),
        r"^Subject: ",
    ),
    Format(
        "YAML",
        r"(?:---\n)?(?:[\w-]+:\n)?( *)- [\w-]+:.*\n\1  [\w-]+:[ \n]",
        "Convert it to JSON, as with yq -o json",
        (".yaml", ".yml"),
        r"\A(?:---|- |[\w-]+:\s)|^ *(?:- )?[\w-]+:$",
    ),
    Format("TOML", r"\[\[[\w.]+\]\]\n\w+ ?= ?", _GENERAL_ADVICE, (".toml", ".ini"), r"^\w+ ?= ?"),
    Format("Python's print of some records", r"\[?\s*\{\s*'[^'\n]+':", "Write them with json.dump instead"),
    Format("RTF", r"\{\\rtf", "Save it as plain text, with one text on each line"),
    Format("a calendar or an address book", r"BEGIN:V(?:CALENDAR|CARD)$", _GENERAL_ADVICE),
    Format("a file of subtitles", r"WEBVTT\b|\d+\n\d\d:\d\d:\d\d[,.]\d+ --> ", _GENERAL_ADVICE),
    Format("ARFF", r"(?:%.*\n\s*)*(?i:@relation .*\n\s*(?:%.*\n\s*)*@attribute )", _GENERAL_ADVICE),
    Format("a bibliography", r"TY  - \w+$|PMID- \d+$|@\w+\{[^\s,]+,\n", "Export it as CSV from a reference manager"),
)


def refuse_foreign(text: Text) -> None:
    """Raise an error, with a way to convert the file, if it is in one of these formats."""
    sample = text.sample.lstrip()
    for known in _FORMATS:
        is_hinted = text.file.suffix in known.suffixes and re.search(known.hint, sample, re.MULTILINE)
        if is_hinted or re.match(known.start, sample, re.MULTILINE):
            raise ShoalError(
                f"{text.file.name} is {known.name}, which Shoal does not read. {known.advice}. "
                "If each of its lines really is a text, give --delimiter none."
            )
