"""The path of each artefact, in a project or in a result folder."""

import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shoal.errors import AbsentError

# In a project and in a result folder alike.
EDITS = "edits.yaml"
CODED = "coded.yaml"
CLOSED = "closed"  # the folder of closed periods

# In a project.
LATEST_PAGE = Path("reports/latest.html")
LATEST_PACK = Path("reports/latest")  # a folder
PRIVATE = ".shoal"  # the folder for what only this clone needs
LOCK = Path("dvc.lock")

# In a result folder.
DETAILS = "details"  # the folder of the pipeline's files
RESULT_PAGE = "report.html"
RESULT_CSV = "assignments.csv"
COUNTS_CSV = "counts.csv"

# Among the pipeline's files.
RAW = Path("data/raw")  # the input files, in a folder for each corpus
PREVIOUS = Path("data/previous")  # what a refresh starts from, in a folder for each run
PREVIOUS_MARKER = "previous.json"  # in such a folder: says which result it holds, if any

# The artefacts that the stages `brief` and `code` write.
BRIEFING = (
    "assignments", "clusters", "themes", "mentions", "points", "point_texts", "counts", "tallies",
    "slices", "shifts", "bursts", "unusual", "timeline", "changes",
    "codes", "code_counts", "code_timeline", "proposed_codes", "pack_lines", "pack_figures", "drivers",
)  # fmt: skip
CODING = ("raw_codes", "code_fits", "coder")

Paths = Callable[[str, str], Path]  # gives the path of an artefact, from its name and its owner, such as a run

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
    "mentions": [
        "raw_mentions.parquet",
        "raw_points.parquet",
        "raw_point_texts.parquet",
        "parts.parquet",
        "leans.parquet",
        "subjects.safetensors",
    ],
    "briefings": [f"{table}.parquet" for table in BRIEFING],
}
STAGE_FOLDERS = (*_FILES, PREVIOUS.name)
# Each artefact's folder and file, by its name.
_LOCATIONS = {Path(file).stem: (folder, file) for folder, files in _FILES.items() for file in files}


def belongs_to_corpus(artefact: str) -> bool:
    """Whether an artefact's owner is a corpus, and not a run or another entry of params.yaml."""
    return _LOCATIONS[artefact][0] in ("corpus", "tokens", "codes")


def is_stage_output(path: Path) -> bool:
    """Whether a path below a project is in a folder under data/ that Shoal writes."""
    return len(path.parts) > 1 and path.parts[0] == "data" and path.parts[1] in STAGE_FOLDERS


def path_if_stored(paths: Paths, artefact: str, owner: str) -> Path | None:
    """The path of an artefact, or None if it is absent, as it may be from the result of an earlier release."""
    try:
        return path if (path := paths(artefact, owner)).exists() else None
    except AbsentError:
        return None


@dataclass(frozen=True)
class Layout:
    """The paths of the pipeline's files, in a project or in a result folder."""

    root: Path
    files: Sequence[Path] = field(default=(), kw_only=True)  # inputs that the user named, in place of data/raw
    home: Path | None = field(default=None, kw_only=True)  # the folder of edits.yaml, if that is not `root`

    def __call__(self, artefact: str, owner: str) -> Path:
        """The path of an artefact of a corpus, vector set, encoding or run."""
        folder, file = _LOCATIONS[artefact]
        return self.root / "data" / folder / owner / file

    def keep_only(self, artefact: str, owners: Collection[str]) -> None:
        """Create an artefact's stage folder, and delete the subfolders of all but these owners.

        This is for the stages whose output DVC leaves in place between runs.
        """
        folder = self.root / "data" / _LOCATIONS[artefact][0]
        folder.mkdir(parents=True, exist_ok=True)
        for gone in [each for each in folder.iterdir() if each.is_dir() and each.name not in owners]:
            shutil.rmtree(gone)

    def raw(self, corpus: str) -> Path:
        return self.root / RAW / corpus

    def inputs(self, corpus: str) -> Sequence[Path]:
        return self.files or [self.raw(corpus)]

    def previous(self, run: str) -> Path:
        return self.root / PREVIOUS / run

    def own_file(self, setting: str) -> Path:
        """The path of a user's file that a setting names, such as the codebook."""
        return self.edits.parent / Path(setting).expanduser()

    @property
    def edits(self) -> Path:
        return (self.home or self.root) / EDITS

    @property
    def coded(self) -> Path:
        return self.edits.with_name(CODED)

    @property
    def closed(self) -> Path:
        return self.edits.with_name(CLOSED)

    @property
    def erased(self) -> Path:
        """The file of hashes by which the ingest stage keeps erased texts out."""
        return self.root / PRIVATE / "erased.json"

    @property
    def page(self) -> Path:
        return self.root / "reports" / "index.html"

    @property
    def pack(self) -> Path:
        """The folder of the pack's files, which are for sending."""
        return self.root / "reports" / "pack"

    @property
    def metrics(self) -> Path:
        return self.root / "reports" / "metrics.json"

    @property
    def plots(self) -> Path:
        return self.root / "reports" / "plots"

    @property
    def tables(self) -> Path:
        return self.root / "reports" / "tables"

    def counts_csv(self, run: str) -> Path:
        return self.tables / f"{run}-{COUNTS_CSV}"


def result_layout(folder: Path, files: Sequence[Path] = ()) -> Layout:
    """The layout of the folder that `shoal cluster` writes. The pipeline's files are under details/."""
    return Layout(folder / DETAILS, files=files, home=folder)


def published(paths: Layout, run: str) -> dict[Path, str]:
    """The files that are copied to the top of a result folder, each with its name there."""
    files = [*(paths(artefact, run) for artefact in ("assignments", "clusters", "themes", "model")), paths.metrics]
    return {file: file.name for file in files} | {paths.page: RESULT_PAGE}


def place_in_format_1(paths: Layout, run: str, path: Path) -> Path:
    """Where a result folder in format 1, which has no folder for each stage, keeps this file or folder."""
    if path.is_relative_to(paths.previous(run)):
        return paths.root / "previous" / path.relative_to(paths.previous(run))
    if name := published(paths, run).get(path):
        return paths.root.parent / name
    if not path.is_relative_to(paths.root / "data"):
        return path
    return paths.root.joinpath(*path.relative_to(paths.root).parts[3:])
