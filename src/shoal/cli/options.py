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


def _coding(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Coding")


def _use_scheduler(address: str | None) -> None:
    """The environment takes the address to the stages too. A fault shows now, and not after hours of other work."""
    if address is not None:
        os.environ[VARIABLE] = address
    if address:
        count_workers()


Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT", help="Files, or folders of them.")]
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
Codebook = Annotated[Path | None, _coding(metavar="FILE", help="Your own codes: CSV, Excel or YAML.")]
Coded = Annotated[
    str | None, _coding(metavar="COL", help="People's codes, separated by ; and empty where there are none.")
]

Title = Annotated[str | None, _briefing(metavar="TEXT", help="The page's heading.")]
Tone = Annotated[bool | None, _briefing("--tone/--no-tone", help="Tell praise from complaint.")]
Mask = Annotated[bool | None, _briefing("--mask/--no-mask", help="Hide e-mail addresses, phones, handles and links.")]
Quotes = Annotated[bool | None, _briefing("--quotes/--no-quotes", help="Whether to show texts and small counts.")]


def source_from(options: dict[str, Any]) -> "Source":
    """The reader's settings among a command's options."""
    from shoal.corpora.source import Source

    given = {key: value for key, value in options.items() if key in Source.model_fields and value not in (None, (), [])}
    return Source.parse({"reader": "files", **given})


def briefing_changes(options: dict[str, Any]) -> dict[str, Any]:
    """The settings for those of the report's options that are given."""
    keys = {"by": "describe.by", "mask": "report.mask", "quotes": "report.quotes"}
    keys |= {"title": "report.title", "tone": "describe.tone"}
    changes = {key: options[name] for name, key in keys.items() if options.get(name) not in (None, (), [])}
    return changes | ({"codes.codebook": str(Path(file).resolve())} if (file := options.get("codebook")) else {})


def refuse_output_among_inputs(output: Path, inputs: Sequence[Path]) -> None:
    links = [folder for path in inputs for folder, _ in walk(path) if folder.is_symlink()]
    for path in (*inputs, *links):
        if output.resolve().is_relative_to(path.resolve()):
            raise ShoalError(f"{output} would be written over or inside the input {path}. Choose another place.")
        if path.resolve().is_relative_to(output.resolve()):
            raise ShoalError(f"The input {path} is inside {output}, which would be replaced. Move it out first.")
