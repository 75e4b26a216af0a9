"""Where each artefact lives."""

import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from shoal.errors import AbsentError

EDITS, CODED, LATEST_PAGE = "edits.yaml", "coded.yaml", Path("reports/latest.html")
PRIVATE = ".shoal"  # in a project: what only this copy of it needs
PREVIOUS_MARKER = "previous.json"
BRIEFING = (
    "assignments", "clusters", "themes", "mentions", "tallies",
    "slices", "shifts", "bursts", "unusual", "timeline", "changes",
    "codes", "code_counts", "code_timeline", "proposed_codes",
)  # fmt: skip
CODING = ("raw_codes", "code_fits", "coder")

Paths = Callable[[str, str], Path]  # by artefact and owner

# Each stage owns one folder under data/, with a subfolder for each corpus, run or other entry of params.yaml.
_FILES = {
    "corpus": [
        "texts.parquet",
        "labels.parquet",
        "training_labels.parquet",
        "columns.parquet",
        "label_count.json",
        "notes.json",
    ],
    "tokens": ["tokens.parquet", "vocabulary.parquet", "cleaned.parquet", "removed.parquet"],
    "vectors": ["word_vectors.safetensors"],
    "encodings": ["encodings.parquet"],
    "codes": ["raw_codes.parquet", "code_fits.parquet", "coder"],
    "runs": [
        "raw_assignments.parquet",
        "seeds.parquet",
        "epochs.parquet",
        "text_vectors.parquet",
        "closest_words.parquet",
        "model",
    ],
    "scores": ["scores.parquet", "curves.parquet", "variant_scores.parquet", "protocol_scores.parquet"],
    "studies": ["variants.parquet"],
    "splits": ["splits.parquet"],
    "protocols": ["trials.parquet"],
    "retrieval": ["retrieval.parquet"],
    "topics": ["grouping.parquet", "map.parquet", "quality.parquet", "raw_clusters.parquet", "traits.parquet"],
    "names": ["written_names.parquet"],
    "mentions": ["raw_mentions.parquet", "parts.parquet", "subjects.safetensors"],
    "briefings": [f"{table}.parquet" for table in BRIEFING],
}
_PLACES = {Path(file).stem: (folder, file) for folder, files in _FILES.items() for file in files}


def belongs_to_corpus(artefact: str) -> bool:
    return _PLACES[artefact][0] in ("corpus", "tokens", "codes")


def if_stored(paths: Paths, artefact: str, owner: str) -> Path | None:
    """For what an earlier release did not write."""
    try:
        return path if (path := paths(artefact, owner)).exists() else None
    except AbsentError:
        return None


@dataclass(frozen=True)
class Layout:
    """A project's folders."""

    root: Path

    def __call__(self, artefact: str, owner: str) -> Path:
        """The path of an artefact of a corpus, vector set, encoding or run."""
        folder, file = _PLACES[artefact]
        return self.root / "data" / folder / owner / file

    def keep_only(self, artefact: str, owners: Collection[str]) -> None:
        """Make the folder of a stage whose output DVC leaves in place, and clear it of other owners."""
        (folder := self.root / "data" / _PLACES[artefact][0]).mkdir(parents=True, exist_ok=True)
        for gone in [each for each in folder.iterdir() if each.is_dir() and each.name not in owners]:
            shutil.rmtree(gone)

    def raw(self, corpus: str) -> Path:
        return self.root / "data" / "raw" / corpus

    def inputs(self, corpus: str) -> Sequence[Path]:
        return [self.raw(corpus)]

    def previous(self, run: str) -> Path:
        return self.root / "data" / "previous" / run

    def codebook(self, setting: str) -> Path:
        return self.edits.parent / Path(setting).expanduser()

    @property
    def edits(self) -> Path:
        return self.root / EDITS

    @property
    def coded(self) -> Path:
        return self.edits.with_name(CODED)

    @property
    def page(self) -> Path:
        return self.root / "reports" / "index.html"

    @property
    def metrics(self) -> Path:
        return self.root / "reports" / "metrics.json"

    @property
    def plots(self) -> Path | None:
        return self.root / "reports" / "plots"

    @property
    def tables(self) -> Path:
        return self.root / "reports" / "tables"


@dataclass(frozen=True)
class ResultLayout(Layout):
    """The folder that `shoal cluster` writes. It has one corpus and one run, so an owner makes no difference."""

    files: Sequence[Path] = ()  # that the user named

    def __call__(self, artefact: str, owner: str = "") -> Path:
        file = _PLACES[artefact][1]
        is_detail = artefact not in ("assignments", "clusters", "themes", "model")
        return self.root / "details" / file if is_detail else self.root / file

    def keep_only(self, artefact: str, owners: Collection[str]) -> None:
        pass

    def inputs(self, corpus: str) -> Sequence[Path]:
        return self.files

    def previous(self, run: str = "") -> Path:
        return self.root / "details" / "previous"

    @property
    def page(self) -> Path:
        return self.root / "report.html"

    @property
    def metrics(self) -> Path:
        return self.root / "metrics.json"

    @property
    def plots(self) -> None:
        return None

    @property
    def spreadsheet(self) -> Path:
        return self.root / "assignments.csv"

    @property
    def params(self) -> Path:
        return self.root / "details" / "params.yaml"
