"""`shoal forget`: say what would be erased, erase it, and say what is left."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from shoal.corpora.fingerprints import digest
from shoal.corpora.notes import printable
from shoal.errors import ShoalError
from shoal.project.erasure.clone import clear_clone, erase_from_inputs
from shoal.project.erasure.leftovers import find_copies, find_in_git
from shoal.project.erasure.plan import Plan
from shoal.project.erasure.records import files_to_delete, record_erasure
from shoal.project.erasure.remotes import erase_on_remotes
from shoal.project.erasure.search import Search, identify, open_states
from shoal.project.erasure.traces import QuoteFinder, plain
from shoal.project.git_remote import GitRemote
from shoal.project.remotes import send
from shoal.project.versions import abbreviate_names, files_needed_by, known_versions
from shoal.run.erasures import list_erasures, list_fingerprints
from shoal.run.storage import Storage


class Request:
    """A request to erase the responses that have some ids. It is false if they have all been erased already."""

    def __init__(self, root: Path, ids: Sequence[str]) -> None:
        self._storage, known = Storage(root), list_fingerprints(root)
        self._states = open_states(self._storage, known_versions(root))
        identified = identify(root, self._states, ids)
        known_ids = {one.id for one in (*known, *identified)}
        if unknown := ", ".join(one for one in ids if digest(one) not in known_ids):
            raise ShoalError(
                f"No version and no input has a text with the id {unknown}. Nothing was erased. Where `source.id` "
                "names no column, only the rows of the latest version have ids."
            )
        self._new = [one for one in identified if one not in known]
        self._texts = sorted({text for one in self._new for text in identified[one]})  # pairs of an id and a text
        self._search = Search([*known, *self._new])
        if self:
            self._search.read(self._states)

    def __bool__(self) -> bool:
        return bool(self._new)

    def describe(self) -> Iterator[str]:
        """The lines that tell the user what would be erased, and from where."""
        search, has_ids = self._search, all(one.column for one in self._new)
        yield "To be erased:" if has_ids else "To be erased, with every copy, since the project has no --id:"
        yield from (f"  {printable(its_id)}: {printable(text)[:100]}" for its_id, text in self._texts)
        names = [state.results.name for state in self._states if state.is_version and state.commit in search.commits]
        yield f"From these versions: {abbreviate_names(names) or 'none'}."
        yield f"From these inputs: {', '.join(sorted(map(str, search.inputs))) or 'none'}."
        remotes = "".join(f', the DVC remote "{name}"' for name in self._storage.config["remote"])
        yield f"And from the reports, the workspaces{remotes} and the cache."
        shared = {plain(text) for _, text in self._texts if not search.traces.is_unique_to_erased(text)} - {plain("")}
        for phrase in sorted(shared):
            for other in islice((one for text, one in search.kept.items() if one and phrase in plain(text)), 1):
                yield f"The text {printable(other)} has the same words, and keeps them. Add its id if it should go too."

    def carry_out(self) -> None:
        """Record the erasure, and remove the texts from this clone."""
        root = self._storage.root
        record_erasure(root, Plan(self._storage, self._search).record(self._states, self._new))
        clear_clone(root)


def finish(host: GitRemote) -> str:
    """Erase on the remotes, check every place, and return the verdict."""
    left = "".join(f"\n{line}" for line in _what_is_left(host.root))
    try:
        send(host, with_versions=False)
        for name in erase_on_remotes(Storage(host.root)):
            left += f'\n  The DVC remote "{name}" lists no files. If it is a drive, mount it and run `shoal forget`.'
    except ShoalError as error:
        raise ShoalError(
            f"The texts are gone from this clone's versions, but a remote may still have them. {error}\n"
            f"Run `shoal forget` with no --id to finish, or leave that to the next refresh.{left}"
        ) from None
    return f"The texts are gone from all that Shoal stores, but not from everywhere:{left}" if left else "Erased."


def _what_is_left(root: Path) -> Iterator[str]:
    """A line for each place that still has an erased text, and that Shoal cannot or will not change."""
    records, root = [erasure.record for erasure in list_erasures(root)], root.resolve()
    inputs = {str(file.relative_to(root)) for file in erase_from_inputs(root)}
    for name in sorted(inputs):
        yield (
            f"  {name} still has the row. Shoal changes no workbook, archive or file outside the project. It will "
            "neither read that row nor share the file again. Take the row out yourself."
        )
    storage = Storage(root)
    quoted = QuoteFinder(storage.replacements().signatures)
    copies = {str(file.relative_to(root)) for file in find_copies(root, quoted)} - inputs
    yield from (f"  {name} still has the words. Take them out yourself." for name in sorted(copies))
    if spared := {file for record in records for file in map(storage.place, record.spared) if file.exists()}:
        yield (
            f"  The shared cache has the words in {len(spared):,} files of other clones or projects, such as "
            f"{min(spared)}. Have their owners run `shoal run`."
        )
    tracked_again = storage.replacements().deleted - files_to_delete(storage)
    for version in known_versions(root) if tracked_again else ():
        for md5, path in files_needed_by(storage, version.commit)[0].items():
            if md5 in tracked_again and quoted.are_in(storage.fetch(path, md5).read_bytes()):
                yield f"  {version.name} tracks {path}, which has the words. Give that version up, and run `dvc gc`."
    if any(record.fingerprints and not record.checked for record in records):
        yield (
            "  An earlier release erased texts, and left their rare words in the models' vocabularies. Shoal no longer "
            "has those texts, so it cannot tell which words they are."
        )
    if blobs := dict(find_in_git(root, quoted, {one for record in records for one in record.quotations})):
        listing = root / ".git/erased-blobs.txt"
        listing.write_text("".join(f"{blob}\n" for blob in blobs))
        yield (
            f"  Git's history has the words, in {', '.join(sorted(set(blobs.values())))}. Install git-filter-repo, "
            f"commit the files as they are now, and run `git filter-repo --force --strip-blobs-with-ids "
            f"{listing.relative_to(root)}`. That rewrites the history and removes the git remote. Add it again, and "
            "run `git push --force --all` and `git push --force --tags`. Everybody else must clone again."
        )
