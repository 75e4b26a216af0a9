"""`shoal cluster`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shoal.cli import options
from shoal.methods.registry import DEFAULT_METHOD

if TYPE_CHECKING:
    from shoal.project.result import Result


def cluster(
    context: typer.Context,
    inputs: options.Inputs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or an earlier result to replace.")],
    text: options.Text = None,
    id: options.Id = None,
    label: options.Label = None,
    time: options.Time = None,
    where: options.Where = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    k: options.Clusters = "auto",
    method: options.MethodName = DEFAULT_METHOD,
    changes: options.Changes = None,
    vectors: options.Vectors = None,
    language: options.Language = "auto",
    seed: options.Seed = 0,
    by: options.By = None,
    mask: options.Mask = None,
    quotes: options.Quotes = None,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="An earlier result to start from. Its options hold, and its clusters keep their ids."
        ),
    ] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Cluster the texts in some files, and write a report, the assignments and a model."""
    from shoal.project.plan import plan_own_texts
    from shoal.project.result import open_results
    from shoal.stages.in_folder import cluster_files

    options.refuse_output_among_inputs(out, inputs)
    title = ", ".join(path.resolve().name for path in inputs[:3]) + (", ..." if inputs[3:] else "")
    choices: dict[str, Any] = dict(context.params, changes=options.parse_changes(context.params))
    earlier = open_results(previous).run() if previous else None
    if earlier:
        given = {name for name in choices if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT"}
        choices = _inherit(earlier, choices, given)
    method = choices["method"]
    arguments = (choices[name] for name in ("method", "k", "language", "seed", "changes"))
    settings = plan_own_texts(title, options.source_from(choices), *arguments)
    options.check_method(method, choices["label"])
    print(f"The report is {cluster_files(inputs, out, settings, earlier)}")


def _inherit(earlier: "Result", choices: dict[str, Any], given: set[str]) -> dict[str, Any]:
    """What the command line does not give is as it was for the earlier result."""
    run, settings = earlier.settings, earlier.of.settings
    corpus = settings.corpora[run.corpus]
    before = corpus.source.model_dump(exclude={"reader", "files"}) | {"language": corpus.preprocess.language}
    before |= {"method": run.method, "k": run.k, "seed": run.seed}
    merged = choices | {name: value for name, value in before.items() if name not in given}
    recipe = {key: value for key, value in settings.recipe(run).items() if "." in key or merged["method"] == run.method}
    if merged["method"] == run.method:
        recipe["source.train_fraction"] = corpus.source.train_fraction
    for section in ("describe", "report"):
        recipe |= {f"{section}.{key}": value for key, value in getattr(settings, section).model_dump().items()}
    return merged | {"changes": recipe | choices["changes"]}
