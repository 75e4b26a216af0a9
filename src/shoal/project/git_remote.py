"""Exchange tags and corrections with the project's git remote. No tag is moved there, and no push is forced."""

from collections.abc import Sequence
from pathlib import Path

from shoal.errors import ShoalError, first_line
from shoal.git import commit_files, git, list_refs
from shoal.progress import say
from shoal.project.pins import list_pins
from shoal.project.retention import THINNED, thin_out, thinned_ref
from shoal.project.versions import SHARED, abbreviate_names, adopt, tip_versions
from shoal.run.erasures import list_erasures
from shoal.run.versions import TAGS, Version, list_versions

# A plain `git pull` brings only the tags that are on some branch. This one, on the remote, follows them all.
BRANCH = "refs/heads/shoal-versions"


class GitRemote:
    """The git remote with which a project shares its versions and erasures.

    It is the remote of the branch that is checked out, or else origin, or else the first. `name` is None if there is
    none.
    """

    def __init__(self, root: Path, timeout: float) -> None:
        self.root, self._timeout = root, timeout
        names = git(root, "remote").split()
        branch = git(root, "branch", "--show-current") or "HEAD"
        upstream = git(root, "config", "--default", "", f"branch.{branch}.remote")
        self.name = next((name for name in (upstream, "origin", *names) if name in names), None)
        self._has_upstream = bool(upstream)
        self.fault: ShoalError | None = None  # why a fetch failed. After that, the remote is not tried again.

    def fetch(self) -> None:
        """Fetch the remote's tags into `SHARED`, and adopt its erasures and thinnings. A failure is kept in `fault`."""
        if not self.name or self.fault:
            return
        options = ["--no-tags", "--prune", "--no-prune-tags", "--no-write-fetch-head", "--no-auto-gc", "--refmap="]
        if git(self.root, "rev-parse", "--is-shallow-repository") == "true":  # Versions are ordered by their history.
            options.append("--unshallow")
        refs = [f"+{TAGS}/{start}*:{SHARED}/{start}*" for start in ("v", "shoal-")]
        refs += [f"+{BRANCH}*:{SHARED}/branch*", f"+{THINNED}/*:{SHARED}/thinned/*"]
        try:
            git(self.root, "fetch", *options, self.name, *refs, timeout=self._timeout)
        except ShoalError as error:
            self.fault = self._unreachable(error)
            return
        for theirs, ours in ((f"{SHARED}/shoal-*", TAGS), (f"{SHARED}/thinned", THINNED)):
            for name, commit in list_refs(self.root, theirs).items() - list_refs(self.root, ours).items():
                git(self.root, "update-ref", f"{ours}/{name}", commit)

    def fast_forward(self, paths: Sequence[str]) -> bool:
        """Take the team's new commits into the user's branch, if they change only these paths. True if it moved.

        A failure is only reported. `missing_changes` stops any refresh that would undo those commits' work.
        """
        if not self.name or not self._has_upstream:
            return False
        try:
            git(self.root, "fetch", "--no-tags", "--no-write-fetch-head", self.name, timeout=self._timeout)
        except ShoalError as error:
            self.fault = self._unreachable(error)
            return False
        try:
            changed = git(self.root, "diff", "--name-only", "--no-renames", "-z", "HEAD...@{upstream}").split("\0")[:-1]
            if others := [name for name in changed if not any(map(Path(name).is_relative_to, paths))]:
                raise ShoalError(f"A schedule does not take a change to {others[0]} by itself.")
            if changed:
                git(self.root, "merge", "--ff-only", "--no-autostash", "@{upstream}")
                say(f"Took the team's changes to {abbreviate_names(changed)}.")
        except ShoalError as error:
            say(f"Going on without the team's latest commits. In {self.root}, commit and `git pull`. {error}")
            return False
        return bool(changed)

    def known(self) -> dict[str, str]:
        """The commit of each tag that the remote is known to have, and of its branch, by name."""
        return list_refs(self.root, SHARED)

    def take_versions(self) -> list[str]:
        """Adopt the versions that the remote had at the last fetch. Returns the names that are new here."""
        if not self.name or self.fault:
            return []
        given_up = list_refs(self.root, THINNED)
        if new := adopt(self.root, [one for one in self._versions() if thinned_ref(one) not in given_up]):
            say(f"Fetched {abbreviate_names(new)} from {self.name}.")
        thin_out(self.root, keep=None)
        return new

    def push(self, versions: Sequence[Version]) -> None:
        """Push the tags that the remote lacks: of these versions, of their pins, and of the erasures."""
        shared, pins = self.known(), list_pins(self.root)
        tags = {version.name: version.commit for version in versions}
        tags |= {erasure.name: erasure.commit for erasure in list_erasures(self.root)}
        tags |= {name: commit for version in versions for name, commit in pins.get(version.commit, {}).items()}
        if not (new := {name: commit for name, commit in tags.items() if shared.get(name) != commit}):
            return
        if self.fault:
            raise self.fault
        refs = [f"{TAGS}/{name}" for name in new]
        latest = [version.commit for version in tip_versions(self.root)[:1] if version in versions]
        if tips := [*latest, *filter(None, [shared.get("branch")])]:
            refs.append(f"{self._joining([*tips, *tags.values()])}:{BRANCH}")
        self._push(refs)  # Git refuses to move a tag, so of two people with the same name only one gets through.
        for name, commit in new.items():
            git(self.root, "update-ref", f"{SHARED}/{name}", commit)
        if names := [version.name for version in versions if version.name in new]:
            say(f"Pushed {abbreviate_names(names)} to {self.name}.")

    def thin_out(self) -> None:
        """Delete the remote's tags of the versions given up here. If the host refuses, they stay whole there."""
        given_up, shared, pins = list_refs(self.root, THINNED), self.known(), list_pins(self.root, SHARED)
        thinned = [version for version in self._versions() if thinned_ref(version) in given_up]
        tags = [name for version in thinned for name in (version.name, *pins.get(version.commit, ()))]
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

    def _unreachable(self, cause: ShoalError) -> ShoalError:
        return ShoalError(f'The git remote "{self.name}" could not be reached: {cause}')

    def _versions(self) -> list[Version]:
        return list_versions(self.root, side=True, refs=SHARED)

    def _joining(self, commits: Sequence[str]) -> str:
        """A commit that follows all of these, and has the files of the first."""
        first, *others = heads = git(self.root, "merge-base", "--independent", *commits).split()
        if not others and first == commits[0]:
            return first
        return commit_files(self.root, commits[0], {}, heads, ["Join the versions and the erasures"])

    def _push(self, refs: Sequence[str]) -> None:
        """Push refs atomically. On a host that cannot do that, push one at a time until one is refused."""
        command, remote = ["push", "--no-follow-tags"], str(self.name)
        try:
            git(self.root, *command, "--atomic", remote, *refs, timeout=self._timeout, env={"LC_ALL": "C"})
        except ShoalError as error:
            if "does not support --atomic" not in str(error):
                raise
            for ref in refs:
                git(self.root, *command, remote, ref, timeout=self._timeout)
