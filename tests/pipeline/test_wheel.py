"""The package as users install it, away from the checkout."""

import shutil
import sys
import sysconfig
import zipfile

import pandas as pd
import pytest

import shoal
from planted import planted
from projects import CHEAP, CHECKOUT, Project, write_tickets
from shoal.project.create import TEMPLATES


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    for name in ("src", "stages", "flows"):
        shutil.copytree(CHECKOUT / name, folder / name, symlinks=True)
    (folder / "data").mkdir()
    for name in ("pyproject.toml", "README.md", *TEMPLATES):
        shutil.copy(CHECKOUT / name, folder / name)
    Project(folder).run(sys.executable, "-m", "build", "--wheel", "--no-isolation")
    return next(folder.glob("dist/*.whl"))


def test_projects_get_the_checkouts_pipeline():
    for name, template in TEMPLATES.items():
        assert template.read_text() == (CHECKOUT / name).read_text()


def test_the_wheel_holds_every_file_of_the_package(wheel):
    source = CHECKOUT / "src"
    files = {path.relative_to(source) for path in (source / "shoal").rglob("*.*") if "__pycache__" not in path.parts}
    assert {path.as_posix() for path in files} - set(zipfile.ZipFile(wheel).namelist()) == set()


@pytest.mark.slow
def test_a_project_runs_from_the_wheel_and_an_upgrade_makes_it_stale(wheel, tmp_path):
    outside, venv = Project(tmp_path), tmp_path / "venv"
    outside.run(sys.executable, "-m", "venv", "--without-pip", venv)
    outside.run(
        sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-deps", "--no-index", wheel
    )
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    texts = planted()[0]
    write_tickets(tmp_path / "my tickets.csv", texts)

    outside.run(venv / "bin/shoal", "init", "my project", "my tickets.csv", "-k", "3", *CHEAP)
    project = Project(tmp_path / "my project", PATH=f"{venv / 'bin'}:{outside.env['PATH']}")
    project.repro()
    assert (project.root / ".shoal/installed/shoal").resolve() == packages / "shoal"
    assert (
        shoal.read("assignments", folder=project.root)["cluster"].tolist()
        == shoal.Clusterer(3, method="kmeans_tfidf", language="none").fit_predict(texts).tolist()
    )
    project.run(venv / "bin/shoal", "assign", ".", "../my tickets.csv", "--out", "../again.parquet")
    assert len(pd.read_parquet(tmp_path / "again.parquet")) == len(texts)

    version = packages / "shoal/__init__.py"
    version.write_text(version.read_text().replace(shoal.__version__, "99.0"))
    assert project.repro("check") == {"check"}
    assert {"ingest@texts", "cluster@texts", "report"} <= project.stale()
