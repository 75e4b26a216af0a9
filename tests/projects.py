"""Drive real projects with real DVC and git."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from dvc.repo import Repo
from dvc.stage.run import cmd_run
from typer.testing import CliRunner

from planted import planted
from services import KEYS
from shoal.cli import app
from shoal.pipeline.definition import CALL
from shoal.pipeline.links import link_code
from shoal.pipeline.processes import Processes
from shoal.pipeline.record import using_dvc
from shoal.pipeline.runner import call_scripts
from shoal.project import workspace
from shoal.settings.params import load_settings, parse_yaml, write_yaml
from shoal.store.layout import Layout

CHECKOUT = Path(__file__).parents[1]
ENV = {
    # Compiled files must be written, as they are for users, or they could not make a stage stale.
    **{key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"},
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "Test"),
    **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "test@example.com"),
}

# Loading a stemmer and drawing a map would be most of the work of each stage on a few planted texts.
CHEAP = ["--method", "kmeans_tfidf", "--language", "none", "--set", "describe.map_texts=0"]


def call_here(root, command):
    """What `python -m shoal.stages` does, without its second or two of imports. Returns what the stage said."""
    with using_dvc(root), redirect_stderr(io.StringIO()) as said:
        call_scripts(*CALL.fullmatch(command).groups(), load_settings(Path()), Layout(Path()))
    return said.getvalue().splitlines()


class ThisProcess(Processes):
    """Only the user's own stages get a child. To test the others' children, start `shoal run` as a command."""

    def _start_server(self):
        return None

    def perform(self, stage, log):
        if stage.is_shoals:
            for line in (line for command in stage.commands for line in call_here(self.root, command)):
                log(line)
        else:
            super().perform(stage, log)


def stages_here():
    return patch.object(workspace, "Processes", ThisProcess)


class Project:
    def __init__(self, root, **env):
        self.root, self.env = root, {**ENV, **env}

    @property
    def raw(self):
        return self.root / "data/raw/texts"

    def shoal(self, *arguments):
        """In this process, stages and all. Returns all that it printed."""
        with chdir(self.root), stages_here():
            return shoal_(*arguments).output

    def refresh(self, *options):
        return self.shoal("run", *options)

    def stale(self):
        """The stages that `dvc status` lists."""
        with chdir(self.root), Repo() as repo:
            return set(repo.status())

    def add_stages(self, text):
        pipeline = self.root / "dvc.yaml"
        pipeline.write_text(pipeline.read_text().replace("\nmetrics:", f"\n{text}\nmetrics:"))

    def run(self, *command, code=0):
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == code or (code is None and done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    def start(self, *command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.root, env=self.env, start_new_session=True, **pipes)

    def repro(self, *arguments):
        """The stages that ran."""
        return set(re.findall(r"Running stage '(.+)'", self.run("dvc", "repro", *arguments)))

    def repro_here(self, *targets, **options):
        """The same, with DVC and Shoal's stages in this process."""
        ran = set()

        def run(stage, **how):
            ran.add(stage.addressing)
            call_here(self.root, stage.cmd) if CALL.fullmatch(stage.cmd) else cmd_run(stage, **how)

        with (
            using_dvc(self.root),
            patch.dict(os.environ, self.env),
            patch("dvc.stage.run.cmd_run", run),
            Repo() as repo,
        ):
            repo.reproduce(list(targets), **options)
        return ran

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "-m", "Record the project")

    def set(self, **changes):
        """Change params.yaml. A double underscore stands for a dot."""
        params = parse_yaml((self.root / "params.yaml").read_bytes(), "params.yaml")
        for path, value in changes.items():
            *parents, key = path.split("__")
            section = params
            for parent in parents:
                section = section[parent]
            section[key] = value
        write_yaml(params, self.root / "params.yaml")

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        link_code(root)  # Otherwise a link leads back to the original, which other tests share.
        return Project(root, **self.env)


EXPORT = """\
  # For the finance team.
  export:
    cmd: python scripts/export.py
    deps: [scripts/export.py, data/briefings/texts/assignments.parquet]
    outs: [export.csv]
    metrics:
      - rows.json: {cache: false}
"""


def add_export_stage(project):
    """A stage of the user's own, whose script imports a module that dvc.yaml does not name."""
    project.add_stages(EXPORT)
    (project.root / "scripts").mkdir()
    (project.root / "scripts/place.py").write_text("TABLE = 'data/briefings/texts/assignments.parquet'\n")
    (project.root / "scripts/export.py").write_text(
        "import pathlib, place, pyarrow.parquet\n"
        "ids = pyarrow.parquet.ParquetFile(place.TABLE).read()['id'].to_pylist()\n"
        "pathlib.Path('export.csv').write_text('\\n'.join(ids))\n"
        "pathlib.Path('rows.json').write_text('{\"rows\": %d}' % len(ids))\n"
    )
    project.run("git", "add", "dvc.yaml", "scripts")
    project.run("git", "commit", "-m", "Export the results")


def damage(file):
    """Change one byte, as a disk might: the size, the time and the permissions stay."""
    before, content = file.stat(), bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.chmod(0o644)
    file.write_bytes(content)
    file.chmod(before.st_mode)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def fresh_clone(root, **env):
    """The files of the pipeline that a clone has."""
    for name in ("dvc.yaml", "params.yaml", "edits.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, root / name)
    project = Project(root, **env)
    project.run("git", "init", "--initial-branch=main")
    return project


def write_planted_news(path):
    path.parent.mkdir(parents=True)
    texts, labels = planted()
    records = [
        {"Id": str(row), "clusterNo": label, "textCleaned": text}
        for row, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    path.write_text("\n".join(map(json.dumps, records)))


def write_tickets(path, texts, start=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    ids = [f"{number:04}" for number in range(start, start + len(texts))]
    pd.DataFrame({"Id": ids, "Subject": texts, "Cluster": "north"}).to_csv(path, index=False)
    return path


def new_project(root, *options):
    """A project of 180 planted tickets, with no version yet."""
    first = write_tickets(root.with_name("monday.csv"), planted()[0])
    shoal_("init", root, first, "-k", 3, "--id", "Id", *CHEAP, *options)
    project = Project(root)
    project.set(refresh__settle_seconds=0)
    project.commit()
    return project


def shoal_(*arguments):
    """Run a command in this process."""
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def give_remotes(project, bucket=None):
    """A bare git repository beside it, and a DVC remote in the bucket, or else in a folder."""
    remote = f"url = {project.root.with_name('store')}\n"
    if bucket:
        remote = f"url = s3://{bucket.name}/store\nendpointurl = {bucket.meta.client.meta.endpoint_url}\n"
    (project.root / ".dvc/config").write_text(
        f"[core]\nanalytics = false\nremote = team\n['remote \"team\"']\n{remote}"
    )
    project.env |= KEYS
    project.run("git", "init", "--bare", "--initial-branch=main", "../origin")
    project.run("git", "remote", "add", "origin", "../origin")
    project.commit()
    project.run("git", "push", "--set-upstream", "origin", "main")


def clone(a, name, *options):
    a.run("git", "clone", *options, (a.root.parent / "origin").as_uri(), f"../{name}")
    return Project(a.root.with_name(name), **KEYS)


def shared_tags(a):
    lines = a.run("git", "ls-remote", "--tags", "origin").splitlines()
    return {line.rpartition("/")[2]: line.split()[0] for line in lines}


def protect_tags(a):
    """As a git host does: nothing is pushed by force, and no tag v* is moved or deleted. Returns the hook."""
    hook = a.root.parent / "origin/hooks/update"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text('#!/bin/sh\ncase "$1 $2" in refs/tags/v*\\ *[!0]*) echo protected; exit 1;; esac\n')
    hook.chmod(0o755)
    a.run("git", "-C", "../origin", "config", "receive.denyNonFastForwards", "true")
    return hook
