"""Make the files of a version, or of the folder, again without the erased texts."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from shoal.arrays import Ints
from shoal.atomic import replacing
from shoal.errors import ShoalError
from shoal.formats import write_text
from shoal.git import git, read_files
from shoal.pipeline.definition import planned_stages
from shoal.pipeline.folder import Draft, run_in_turn
from shoal.project.erasure.inputs import without_rows
from shoal.project.erasure.records import Marks
from shoal.project.erasure.tables import Files, erase_tables
from shoal.project.erasure.wordings import Wordings
from shoal.project.packing import locked_outputs
from shoal.project.workspace import LOCK
from shoal.run.result import Results, open_results
from shoal.run.shelf import digest
from shoal.run.storage import FOLDER, Storage, listing
from shoal.run.versions import Version
from shoal.settings.models import Settings
from shoal.settings.params import dump_yaml, load_settings, parse_yaml
from shoal.store.layout import CODED, EDITS, LATEST_PAGE, Layout

PAGE = Layout(Path()).page
NO_PAGE = (
    "<!doctype html><title>Erased</title><p>This report held a text that has been erased, and could not be drawn again."
)


@dataclass(frozen=True)
class Eraser:
    storage: Storage
    marks: Marks
    wordings: Wordings
    keys: Ints

    def version(self, version: Version) -> tuple[dict[str, bytes], set[str]]:
        """Store its new files. Returns the new content of those in git that name them, and the hashes replaced."""
        storage, root = self.storage, self.storage.root
        outputs = {path: storage.files(path, one) for path, one in storage.outputs(version.commit, True).items()}
        hashes = {path: one for files in outputs.values() for path, one in files.items()}
        files = {path: storage.fetch(path, one) for path, one in hashes.items()}
        settings, edits = open_results(root, version.name).settings, read_files(root, version.commit, Path(EDITS))
        storage.scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=storage.scratch) as scratch:
            new = self._outputs(files, settings, edits.get(Path(EDITS), b""), Path(scratch))
            stored = {
                path: file and self._store(file.read_bytes())
                for path, file in (new | dict(self._inputs(files, settings, Path(scratch)))).items()
            }
        old, changed = storage.outputs(version.commit, True), dict[Path, str]()
        for output in (output for output in old if any(path.is_relative_to(output) for path in stored)):
            own = {path: one for path, one in (hashes | stored).items() if one and path.is_relative_to(output)}
            changed[output] = self._store(listing(output, own), FOLDER) if old[output].endswith(FOLDER) else own[output]
        replaced = {hashes[path] for path in stored if path in hashes} | {old[output] for output in changed}
        return dict(self._records(version, changed)), replaced

    def folder(self) -> None:
        """The outputs that `shoal run` or `dvc repro` left there, and the files that people write in."""
        root = self.storage.root
        settings, tracked = load_settings(root), git(root, "ls-files", "-z").split("\0")[:-1]
        for file in {root / name for name in (EDITS, CODED, *settings.codes.own_files, *tracked)}:
            if file.is_file() and (content := self.wordings.out_of_file(file.name, old := file.read_bytes())) != old:
                with replacing(file) as draft:
                    draft.write_bytes(content)
                    shutil.copymode(file, draft)
        outputs = [
            root / path for path in locked_outputs(root / LOCK) if not path.is_absolute() and path.parts[0][0] != "."
        ]
        tops = {root / "data", root / "reports", *outputs}
        paths = {file.relative_to(root) for top in tops for file in (top, *top.rglob("*")) if file.is_file()}
        for draft in (path for path in paths if path.suffix == ".draft"):  # A killed stage leaves them.
            (root / draft).unlink()
        files = {path: root / path for path in paths - {LATEST_PAGE} if path.suffix != ".draft"}
        with TemporaryDirectory(dir=self.storage.scratch) as scratch:
            new = self._outputs(
                files, settings, (root / EDITS).read_bytes() if (root / EDITS).exists() else b"", Path(scratch)
            )
            # The tables that say which rows are erased go last, so that a kill leaves the rest to be found again.
            for path in sorted(new, key=lambda path: path.stem in ("texts", "raw_assignments")):
                with replacing(root / path) as draft:
                    shutil.copyfile(new[path], draft)

    def _outputs(self, files: Files, settings: Settings, edits: bytes, scratch: Path) -> dict[Path, Path]:
        new = dict(erase_tables(files, settings, self.marks, self.wordings, self.keys, scratch / "new"))
        if PAGE in files and any(not path.is_relative_to("data/previous") for path in new):
            for path, file in {**files, **new}.items():
                (link := scratch / "all" / path).parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(file)
            (edited := scratch / "all" / EDITS).write_bytes(self.wordings.out_of_file(EDITS, edits))
            draft = Draft(scratch / "page", Results("", settings, Layout(scratch / "all"), edited))
            try:
                run_in_turn(planned_stages(settings, after="check", reading=EDITS), settings, draft)
            except ShoalError:
                write_text(NO_PAGE, draft.page)
            new[PAGE] = draft.page
        return new

    def _inputs(self, files: Files, settings: Settings, scratch: Path) -> Iterator[tuple[Path, Path | None]]:
        """None for a file that goes."""
        for corpus in settings.own_corpora:
            for path in (path for path in files if path.is_relative_to(Layout(Path()).raw(corpus))):
                (link := scratch / "inputs" / path).parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(files[path])  # Its name says how to read it.
                if replacements := without_rows(link, settings.corpora[corpus].source, self.marks, scratch):
                    link.unlink()
                    yield path, None
                    for name, content in replacements.items():
                        link.with_name(name).write_bytes(content)
                        yield path.with_name(name), link.with_name(name)

    def _store(self, content: bytes, suffix: str = "") -> str:
        shelf, name = self.storage.shelf, digest(content) + suffix
        shelf.write(shelf.whole(name), content, self.storage.scratch)
        shelf.odb.protect(shelf.whole(name))
        return name

    def _records(self, version: Version, changed: Mapping[Path, str]) -> Iterator[tuple[str, bytes]]:
        """Only outputs get their new hashes. The stages that read them are then stale, as they truly are."""
        for name in [LOCK, *(Path(f"{output}.dvc") for output in changed)] if changed else ():
            for content in read_files(self.storage.root, version.commit, name).values():
                document = parse_yaml(content, name)
                for stage in document["stages"].values() if name == LOCK else [document]:
                    for out in stage.get("outs", ()):
                        out["md5"] = changed.get(name.parent / out["path"], out["md5"])
                yield str(name), dump_yaml(document).encode()
