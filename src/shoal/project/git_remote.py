"""Exchange tags with the project's git remote. No tag is ever moved there, and no push is forced."""

from collections.abc import Sequence
from pathlib import Path

from shoal.errors import ShoalError, first_line
from shoal.git import commit_files, git, list_refs
from shoal.progress import say
from shoal.project.pins import list_pins
from shoal.project.retention import THINNED, thin_out, thinned_ref
from shoal.project.versions import SHARED, adopt, ends, name_some
from shoal.run.erasures import list_erasures
from shoal.run.versions import TAGS, Version, list_versions

# A plain `git pull` brings only the tags that are on some branch. This one, on the remote, follows them all.
BRANCH = "refs/heads/shoal-versions"


class GitRemote:
    """That of the branch which is checked out, or else origin, or else the first. `name` is None if there is none."""

    def __init__(self, root: Path, timeout: float) -> None:
        self.root, self._timeout, names = root, timeout, git(root, "remote").split()
        branch = git(root, "branch", "--show-current") or "HEAD"
        upstream = git(root, "config", "--default", "", f"branch.{branch}.remote")
        self.name = next((name for name in (upstream, "origin", *names) if name in names), None)
        self.fault: ShoalError | None = None  # of a fetch. A remote that has failed once is not waited for again.

    def fetch(self) -> None:
        """Note what it has, and take its erasures. A failure is kept in `fault`."""
        if not self.name or self.fault:
            return
        options = ["--no-tags", "--prune", "--no-prune-tags", "--no-write-fetch-head", "--no-auto-gc", "--refmap="]
        if git(self.root, "rev-parse", "--is-shallow-repository") == "true":  # Only its history says what follows what.
            options.append("--unshallow")
        refs = [f"+{TAGS}/{start}*:{SHARED}/{start}*" for start in ("v", "shoal-")]
        refs += [f"+{BRANCH}*:{SHARED}/branch*", f"+{THINNED}/*:{SHARED}/thinned/*"]
        try:
            git(self.root, "fetch", *options, self.name, *refs, timeout=self._timeout)
        except ShoalError as error:
            self.fault = ShoalError(f'The git remote "{self.name}" could not be reached: {error}')
            return
        for theirs, ours in ((f"{SHARED}/shoal-*", TAGS), (f"{SHARED}/thinned", THINNED)):
            for name, commit in list_refs(self.root, theirs).items() - list_refs(self.root, ours).items():
                git(self.root, "update-ref", f"{ours}/{name}", commit)

    def known(self) -> dict[str, str]:
        """The tags that it is known to have, and its branch."""
        return list_refs(self.root, SHARED)

    def take_versions(self) -> list[str]:
        """Those that it had at the last fetch. Returns the names that are new here."""
        if not self.name or self.fault:
            return []
        given_up = list_refs(self.root, THINNED)
        if new := adopt(self.root, [one for one in self._versions() if thinned_ref(one) not in given_up]):
            say(f"Fetched {name_some(new)} from {self.name}.")
        thin_out(self.root, keep=None)
        return new

    def push(self, versions: Sequence[Version]) -> None:
        """Send it those of these versions, and of the erasures, that it lacks."""
        shared, pins = self.known(), list_pins(self.root)
        tags = {one.name: one.commit for one in versions} | {one.name: one.commit for one in list_erasures(self.root)}
        tags |= {name: commit for one in versions for name, commit in pins.get(one.commit, {}).items()}
        if not (new := {name: commit for name, commit in tags.items() if shared.get(name) != commit}):
            return
        if self.fault:
            raise self.fault
        refs, latest = (
            [f"{TAGS}/{name}" for name in new],
            [one.commit for one in ends(self.root)[:1] if one in versions],
        )
        if leaders := [*latest, *filter(None, [shared.get("branch")])]:
            refs.append(f"{self._joining([*leaders, *tags.values()])}:{BRANCH}")
        self._push(refs)  # Git refuses to move a tag, so of two people with the same name only one gets through.
        for name, commit in new.items():
            git(self.root, "update-ref", f"{SHARED}/{name}", commit)
        if names := [one.name for one in versions if one.name in new]:
            say(f"Pushed {name_some(names)} to {self.name}.")

    def thin_out(self) -> None:
        """Delete the tags that have been given up here. A host may refuse, and the versions then stay whole there."""
        given_up, shared, pins = list_refs(self.root, THINNED), self.known(), list_pins(self.root, SHARED)
        going = [one for one in self._versions() if thinned_ref(one) in given_up]
        tags = [name for one in going for name in (one.name, *pins.get(one.commit, ()))]
        try:
            if notices := [f"{THINNED}/{name}" for name in given_up if name not in shared]:
                self._push(notices)
            if tags:
                self._push([f":{TAGS}/{name}" for name in tags])
        except ShoalError as error:
            say(
                f"Warning: {self.name} did not delete the versions that refresh.keep has given up, so the DVC remote "
                f"keeps their data. Let Shoal delete tags there, or delete them yourself. {first_line(error)}"
            )
            return
        for name in tags:
            git(self.root, "update-ref", "-d", f"{SHARED}/{name}")

    def _versions(self) -> list[Version]:
        return list_versions(self.root, side=True, refs=SHARED)

    def _joining(self, commits: Sequence[str]) -> str:
        """A commit that follows all of these, and has the files of the first."""
        first, *others = heads = git(self.root, "merge-base", "--independent", *commits).split()
        if not others and first == commits[0]:
            return first
        return commit_files(self.root, commits[0], {}, heads, ["Join the versions and the erasures"])

    def _push(self, refs: Sequence[str]) -> None:
        """All of the refs or none. On a host that cannot promise that, one at a time, until one is refused."""
        command, remote = ["push", "--no-follow-tags"], str(self.name)
        try:
            git(self.root, *command, "--atomic", remote, *refs, timeout=self._timeout, env={"LC_ALL": "C"})
        except ShoalError as error:
            if "does not support --atomic" not in str(error):
                raise
            for ref in refs:
                git(self.root, *command, remote, ref, timeout=self._timeout)
