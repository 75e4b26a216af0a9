"""What `shoal cluster` and `shoal init` both take, and the settings that it makes."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shoal.cli import options
from shoal.counting.pack.calendar import LATEST
from shoal.errors import ShoalError
from shoal.methods.registry import DEFAULT_METHOD, get_method
from shoal.progress import say

if TYPE_CHECKING:
    from shoal.run.result import Result
    from shoal.settings.models import Settings

Command = Callable[..., None]


def _choices(
    *,
    text: options.Text = None,
    id: options.Id = None,
    label: options.Label = None,
    time: options.Time = None,
    where: options.Where = None,
    query: options.Query = None,
    window: options.Window = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    k: options.Clusters = "auto",
    method: options.MethodName = DEFAULT_METHOD,
    changes: options.Changes = None,
    vectors: options.Vectors = None,
    language: options.Language = "auto",
    seed: options.Seed = 0,
    by: options.By = None,
    rating: options.Rating = None,
    scale: options.Scale = None,
    period: options.Period = None,
    weight: options.Weight = None,
    respondent: options.Respondent = None,
    missing: options.Missing = None,
    codebook: options.Codebook = None,
    coded: options.Coded = None,
    random: options.Random = None,
    title: options.Title = None,
    tone: options.Tone = None,
    mask: options.Mask = None,
    quotes: options.Quotes = None,
) -> None: ...


def takes_choices(command: Command) -> Command:
    """Show typer those options in place of the command's `**choices`."""
    own = [each for each in signature(command).parameters.values() if each.kind is not Parameter.VAR_KEYWORD]
    vars(command)["__signature__"] = Signature([*own, *signature(_choices).parameters.values()])
    return command


def plan(
    title: str, choices: dict[str, Any], earlier: "Result | None" = None, given: frozenset[str] = frozenset()
) -> "Settings":
    """With an earlier result, the choices that are not `given` are as they were for it."""
    from shoal.coding.codebook_file import read_codebook
    from shoal.settings.plan import plan_own_texts

    choices = choices | {"changes": _parse_changes(choices)}
    if earlier:
        choices = _inherit(earlier, choices, given)
    arguments = (choices[name] for name in ("method", "k", "language", "seed", "changes"))
    settings = plan_own_texts(title, options.source_from(choices), *arguments)
    if settings.codes.codebook:  # A mistake in it shows now, and not after the encoding.
        read_codebook(Path(settings.codes.codebook))
    if get_method(method := choices["method"]).needs_labels and choices["label"] is None:
        raise ShoalError(f"{method} learns from labelled texts. Name the column of their labels with --label.")
    if not get_method(method).assigns:
        say(f"{method} has no model for new texts, so `shoal assign` will not work with its result.")
    return settings


def _parse_changes(choices: dict[str, Any]) -> dict[str, Any]:
    """All that the choices change, as `--set` takes it."""
    from shoal.settings.params import parse_yaml

    parsed = options.briefing_changes(choices)
    flags = {f"source.{name}": choices[name] for name in options.source_from(choices).model_fields_set - {"reader"}}
    if choices["language"] != "auto":
        flags["preprocess.language"] = choices["language"]
    for change in choices["changes"] or ():
        key, equals, value = change.partition("=")
        if not equals:
            raise ShoalError(f'--set takes KEY=VALUE, such as epochs=20, not "{change}".')
        key, setting = key.strip(), parse_yaml(value.encode(), f"--set {key}")
        earlier = parsed.get(key, flags.get(key, setting))
        if earlier not in (setting, value, [setting], [value]):
            raise ShoalError(f"{key} was given twice, as {earlier} and by --set as {setting}. Keep one.")
        parsed[key] = setting
    if vectors := choices["vectors"]:
        if "encoder" in parsed:
            raise ShoalError("--vectors takes the place of an encoder. Leave out either it or --set encoder.")
        if vectors.suffix.lower() != ".parquet":
            raise ShoalError(f"--vectors takes a .parquet file with the columns text and vector, not {vectors}.")
        parsed["encoder"] = str(vectors)
    return parsed


def _inherit(earlier: "Result", choices: dict[str, Any], given: frozenset[str]) -> dict[str, Any]:
    run, settings = earlier.settings, earlier.of.settings
    corpus = settings.corpora[run.corpus]
    before = corpus.source.model_dump(exclude={"reader", "files", "origins"}) | {"language": corpus.preprocess.language}
    before |= {"method": run.method, "k": run.k, "seed": run.seed}
    merged = choices | {name: value for name, value in before.items() if name not in given}
    recipe = {key: value for key, value in settings.recipe(run).items() if "." in key or merged["method"] == run.method}
    if merged["method"] == run.method:
        recipe["source.train_fraction"] = corpus.source.train_fraction
    for section in ("describe", "codes", "report"):
        recipe |= {f"{section}.{key}": value for key, value in getattr(settings, section).model_dump().items()}
    if not LATEST.fullmatch(settings.report.period):  # New texts are not for last month's report.
        del recipe["report.period"]
    if settings.codes.codebook:
        recipe["codes.codebook"] = str(earlier.of.edits.parent / settings.codes.codebook)
    return merged | {"changes": recipe | choices["changes"]}
