"""Read everything that the report's page shows of a corpus and a run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools, Ints
from shoal.briefing.columns import read_respondents, read_slicing
from shoal.briefing.written_names import read_notice, read_written
from shoal.counting.pack.tables import PackTables
from shoal.formats import read_json
from shoal.report.content import ASIDE, CorpusSummary, Findings, Periods, Removed, RunResult, Tags
from shoal.report.rows import MAX_TEXTS, sample_texts
from shoal.settings.models import Run, Settings
from shoal.store.cleaned import read_cleaned, read_removed
from shoal.store.closed import TABLES
from shoal.store.layout import Paths, path_if_stored
from shoal.store.tables import read_about, read_names, read_table
from shoal.store.tokens import read_tokens
from shoal.vectors.settings import TRUNCATION_NOTE

LLM_NOTICE = "A language model wrote names, points and summaries here, from a few texts of each. It counted nothing."


def read_summary(
    settings: Settings, paths: Paths, corpus: str, most: int = MAX_TEXTS, chosen: Bools | None = None
) -> CorpusSummary:
    """Read a corpus's statistics, and a sample of at most `most` texts.

    If only some texts are `chosen`, the sample and the number of texts are theirs, and the notes on the input are left
    out.
    """
    tokens = read_tokens(paths("tokens", corpus))
    notes = read_json(paths("notes", corpus))
    maps = [read_table(paths("map", name)) for name, run in settings.runs.items() if run.corpus == corpus]
    mapped = [row for points in maps for row in points["row"].to_pylist()]
    source = settings.corpora[corpus].source
    labels = read_json(paths("label_count", corpus))["labels"]
    label_of = read_table(paths("labels", corpus), ["label"])["label"].dictionary_encode().to_pandas()
    texts = read_table(paths("texts", corpus), ["id", "text"])
    columns = paths("columns", corpus)
    texts = texts.append_column("time", read_table(columns, ["time"])["time"])
    by = read_slicing(settings, paths, corpus)
    cleaned = read_cleaned(paths, corpus, texts["text"])
    sample = sample_texts(texts.set_column(1, "text", cleaned), mapped, by, most, chosen)
    summary = CorpusSummary(
        name=corpus,
        texts=len(tokens),
        labels=labels,
        vocabulary=tokens.n_words,
        mean_length=float(tokens.lengths.mean()),
        empty=int((tokens.lengths == 0).sum()),
        skipped=notes["skipped"],
        remarks=[*notes["remarks"], *_truncation_remarks(settings, paths, corpus, cleaned)],
        sample=replace(sample, people=read_respondents(settings, paths, corpus)[sample.rows]),
        removed=[Removed(**row) for row in read_removed(paths, corpus)],
        columns=notes["text_columns"],
        reader=source.reader,
        replaced=bool(source.files),
        label_of=label_of if labels else label_of[:0],
    )
    return summary if chosen is None else replace(summary, texts=int(chosen.sum()), skipped={}, remarks=[], removed=[])


def _truncation_remarks(settings: Settings, paths: Paths, corpus: str, cleaned: pa.ChunkedArray) -> list[str]:
    """A remark for each encoder's limit on length, saying how many texts are longer."""
    models = (paths("model", name) / "model.json" for name, run in settings.runs.items() if run.corpus == corpus)
    limits = {limit for model in models if (limit := (read_json(model)["encoder"] or {}).get("reads"))}
    cuts = {limit: pc.sum(pc.greater(pc.utf8_length(cleaned), limit)).as_py() for limit in sorted(limits)}
    return [TRUNCATION_NOTE.format(limit=limit, count=count) for limit, count in cuts.items() if count]


def read_run(paths: Paths, name: str, run: Run, corpus: CorpusSummary) -> RunResult:
    """Read the tables of a run that the page shows."""

    def table(artefact: str) -> pd.DataFrame:
        return read_table(paths(artefact, name)).to_pandas()

    clusters = table("clusters")
    assignments = read_table(paths("assignments", name), ["cluster", "theme", "aside", "person", "weight"])
    sampled = assignments.take(corpus.sample.rows).to_pandas()
    # A cluster that is set aside whole keeps its texts, so that they can still be read there.
    aside = sampled["aside"].notna() & ~sampled["cluster"].isin(clusters["cluster"][clusters["aside"]])
    sampled["only_coded"] = sampled["person"].notna() & sampled["theme"].isna()
    return RunResult(
        name=name,
        corpus=corpus.name,
        method=run.method,
        k=read_json(paths("model", name) / "model.json")["k"],
        clusters=clusters,
        scores=table("scores"),
        epochs=table("curves"),
        retrieval=table("retrieval"),
        quality=read_table(paths("quality", name)).to_pylist()[0],
        assigned=np.select([sampled["only_coded"], aside], [-1, ASIDE], sampled["cluster"]),
        points=table("map"),
        timeline=Periods(**read_about(paths("timeline", name))),
        findings=replace(
            _findings(paths, name), window_start=read_json(paths("notes", run.corpus)).get("window_start")
        ),
        **read_about(paths("changes", name)),
        changes=table("changes"),
        overrides=run.set,
        cluster_of=assignments["cluster"].to_numpy(),
        closest_words=table("closest_words"),
        briefed=run.briefing,
        tags=_tags(paths, name, corpus.sample.rows, sampled) if run.briefing else None,
    )


def _tags(paths: Paths, name: str, rows: Ints, sampled: pd.DataFrame) -> Tags:
    """Read the mentions, codes and points by which the page counts, and the details of the sampled texts."""
    traits = path_if_stored(paths, "traits", name)  # Results of the first release have no such table.
    mentions, codes, points = (
        read_table(paths(table, name)).to_pandas() for table in ("mentions", "codes", "point_texts")
    )
    ids = read_table(paths("code_counts", name), ["code", "id"]).to_pandas().set_index("code")["id"]
    return Tags(
        read_table(traits, ["remoteness"])["remoteness"].to_numpy()[rows] if traits else np.zeros(len(rows)),
        mentions[["row", "cluster", "tone"]],
        codes.assign(id=codes["code"].map(ids))[["row", "id", "tone"]],
        points[["row", "point"]].assign(tone=None),
        sampled[["person", "weight", "only_coded"]],
    )


def _findings(paths: Paths, name: str) -> Findings:
    """Read a run's themes, counts, changes, codes and pack."""
    artefacts = ("themes", "counts", "shifts", "unusual", "tallies", "bursts", "points")
    tables = {artefact: read_table(paths(artefact, name)).to_pandas() for artefact in artefacts}
    about = read_about(paths("themes", name))
    compared = read_about(paths("shifts", name))
    tables["shifts"]["rose"] = tables["shifts"]["latest_share"] > tables["shifts"]["baseline_share"]
    about["candidates"] = pd.DataFrame(about["candidates"], columns=["text", "size"])
    about |= {
        "has_tone": read_about(paths("tallies", name))["tone"],
        "burst_unit": read_about(paths("bursts", name))["unit"],
        "missing": read_about(paths("counts", name))["notes"],
    }
    names = {"theme": read_names(paths("themes", name)), "cluster": read_names(paths("clusters", name))}
    names["point"] = dict(zip(tables["points"]["point"], tables["points"]["wording"], strict=True))
    written = [row for row in read_written(paths, name) if names[row["kind"]].get(row["id"]) == row["name"]]
    about["summaries"] = {(row["kind"], row["id"]): row["summary"] for row in written}
    about["naming"] = [LLM_NOTICE] if written else []
    if notice := read_notice(paths, name):
        about["naming"].append(notice)
    codes = {"codes": "code_counts", "proposed": "proposed_codes"}
    tables |= {field: read_table(paths(table, name)).to_pandas() for field, table in codes.items()}
    about["coding"] = read_about(paths("code_counts", name)) or {}
    if packed := read_about(paths("pack_lines", name)):
        parts = {part: read_table(paths(table, name)).to_pandas() for part, table in TABLES.items()}
        about["pack"] = PackTables(**parts, about=packed)
    return Findings(**tables, **about, compared=compared)
