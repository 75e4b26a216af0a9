"""The options that several commands share."""

import os
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from shoal.corpora.files.folders import walk
from shoal.errors import ShoalError
from shoal.workers import VARIABLE, count_workers

if TYPE_CHECKING:
    from shoal.corpora.origins.origin import Origin
    from shoal.corpora.source import Source


class Command(TyperCommand):
    """Refuses two values for an option that takes one. Left to itself, typer keeps the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        probe = copy(self)
        probe.params = [copy(each) for each in self.params]
        single = [each for each in probe.params if isinstance(each, TyperOption) and not each.multiple]
        for option in single:
            option.multiple = True
        given = probe.make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            if len(values := dict.fromkeys(given.get(str(option.name), ()))) > 1:
                if option.is_flag:
                    raise ShoalError(f"{option.opts[0]} and {option.secondary_opts[0]} were both given. Keep one.")
                raise ShoalError(f"{option.opts[0]} takes one value, but was given {' and '.join(values)}. Keep one.")
        return super().parse_args(ctx, args)


def _reading(*names: str, metavar: str | None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Reading the files")


def _method(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Clustering")


def _briefing(*names: str, metavar: str | None = None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="The report")


def _coding(*names: str, metavar: str | None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Coding")


def _use_scheduler(address: str | None) -> None:
    """The environment takes the address to the stages too. A fault shows now, and not after hours of other work."""
    if address is not None:
        os.environ[VARIABLE] = address
    if address:
        count_workers()


INPUT = typer.Argument(
    metavar="INPUT", help="Files, folders, or URLs of buckets or databases. env:NAME is a URL in that variable."
)
Inputs = Annotated[list[str], INPUT]
ResultFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder from `shoal cluster`, or a project.")]
RunName = Annotated[str | None, typer.Option("--run", help="Which run, in a project that has several.")]
Jobs = Annotated[int, typer.Option(min=1, metavar="N", help="How many stages may run side by side.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", envvar=VARIABLE, callback=_use_scheduler, help="A Dask scheduler to send work to."),
]

Text = Annotated[list[str] | None, _reading("--text", metavar="COL", help="The text column. May be repeated.")]
Id = Annotated[str | None, _reading("--id", metavar="COL", help="A column of ids. A repeated id counts once.")]
Label = Annotated[
    str | None, _reading("--label", metavar="COL", help="Known labels: to score by, and for attention to learn from.")
]
Time = Annotated[str | None, _reading("--time", metavar="COL", help="Dates, to show sizes over time.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for a program to read.")]
Query = Annotated[str | None, _reading(metavar="SQL", help="What to read, if the inputs are databases.")]
Window = Annotated[int | None, _reading(metavar="DAYS", help="Take only the texts of the last so many days.")]
Where = Annotated[list[str] | None, _reading(metavar="COL=VALUE", help="Take only such rows. May be repeated.")]
DateOrder = Annotated[str | None, _reading(metavar="ORDER", help="day-first or month-first, for 01/02/2025.")]
Encoding = Annotated[str | None, _reading(metavar="NAME", help="The encoding, if it is misjudged.")]
Delimiter = Annotated[
    str | None, _reading(metavar="CHAR", help="What separates the fields; tab, or none for one text a line.")
]
Sheet = Annotated[list[str] | None, _reading(metavar="NAME", help="Which sheet of a workbook. May be repeated.")]
Header = Annotated[bool | None, _reading("--header/--no-header", metavar=None, help="Whether a row names the columns.")]

Clusters = Annotated[str, _method("-k", metavar="N|auto", help="How many clusters.")]
MethodName = Annotated[str, _method("--method", metavar="NAME", help="The clustering method.")]
Changes = Annotated[list[str] | None, _method("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")]
Vectors = Annotated[Path | None, _method(metavar="FILE", help="Your own vectors: Parquet, with text and vector.")]
Language = Annotated[str, _method(metavar="CODE", help="Such as en, fr or zh; none for no stop words or stems.")]
Seed = Annotated[int, _method(metavar="N", help="The same seed gives the same result.")]

By = Annotated[list[str] | None, _briefing(metavar="COL", help="A category to split by, or a number to average.")]
Weight = Annotated[str | None, _briefing(metavar="COL", help="Survey weights, for the shares and their ranges.")]
Respondent = Annotated[str | None, _briefing(metavar="COL", help="Who wrote each row, so that a person counts once.")]
Missing = Annotated[
    list[str] | None, _briefing(metavar="[COL=]VALUE", help="A value that means no answer. May be repeated.")
]
Rating = Annotated[
    str | None, _briefing(metavar="COL", help="Stars, scores or a worded scale, to find what drives it.")
]
Scale = Annotated[
    str | None, _briefing(metavar="WORST,...,BEST", help="The rating's steps or its two ends, if they are misjudged.")
]
Period = Annotated[
    str | None,
    _briefing("--period", metavar="PERIOD", help="Report on 2026-05, 2026-W21, 2026-Q2, 2026, latest, or all."),
]
Codebook = Annotated[
    Path | None, _coding(metavar="FILE", help="Your own codes: CSV, Excel, YAML, REFI-QDA or a plain list.")
]
Coded = Annotated[
    list[str] | None, _coding(metavar="COL", help="People's codes, with ; between them, or none. May be repeated.")
]

Random = Annotated[
    bool | None, _coding("--random/--no-random", metavar=None, help="Whether the coded rows were drawn at random.")
]

Title = Annotated[str | None, _briefing(metavar="TEXT", help="The page's heading.")]
Tone = Annotated[
    bool | None,
    _briefing("--tone/--no-tone", help="Tell praise from complaint. By default, if the texts state opinions."),
]
Mask = Annotated[
    bool | None, _briefing("--mask/--no-mask", help="Hide e-mail addresses, phones, handles and links. On by default.")
]
Quotes = Annotated[bool | None, _briefing("--quotes/--no-quotes", help="Whether to show texts and small counts.")]


def source_from(options: dict[str, Any]) -> "Source":
    """The reader's settings among a command's options."""
    from shoal.corpora.source import Source

    given = {key: value for key, value in options.items() if key in Source.model_fields and value not in (None, (), [])}
    return Source.parse({"reader": "files", **given})


def parse_inputs(inputs: Sequence[str], query: str | None) -> list["Path | Origin"]:
    from shoal.corpora.origins.origin import Origin, is_origin, with_absolute_sqlite_path

    if query and not any(map(is_origin, inputs)):
        raise ShoalError("--query needs a database's URL as the input, such as postgresql://host/name.")
    return [
        Origin.parse({"url": with_absolute_sqlite_path(one), "query": query}, "INPUT") if is_origin(one) else Path(one)
        for one in inputs
    ]


def briefing_changes(options: dict[str, Any]) -> dict[str, Any]:
    """The settings for those of the report's options that are given."""
    keys = {"by": "describe.by", "mask": "report.mask", "quotes": "report.quotes"}
    keys |= {name: f"describe.{name}" for name in ("weight", "respondent", "missing", "rating", "scale")}
    keys |= {"title": "report.title", "period": "report.period", "tone": "describe.tone", "random": "codes.random"}
    changes = {key: options[name] for name, key in keys.items() if options.get(name) not in (None, (), [])}
    if "describe.rating" in changes:  # An earlier column's scale could turn this one upside down.
        changes.setdefault("describe.scale", [])
    return changes | ({"codes.codebook": str(Path(file).resolve())} if (file := options.get("codebook")) else {})


def refuse_output_among_inputs(output: Path, given: Sequence["Path | Origin"]) -> None:
    inputs = [one for one in given if isinstance(one, Path)]
    links = [folder for path in inputs for folder, _ in walk(path) if folder.is_symlink()]
    for path in (*inputs, *links):
        if output.resolve().is_relative_to(path.resolve()):
            raise ShoalError(f"{output} would be written over or inside the input {path}. Choose another place.")
        if path.resolve().is_relative_to(output.resolve()):
            raise ShoalError(f"The input {path} is inside {output}, which would be replaced. Move it out first.")
