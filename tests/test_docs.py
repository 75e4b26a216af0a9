"""The manual is true to the code. MkDocs checks the links inside it, in `make docs`."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer

import shoal
from projects import ENV, shoal_, stages_here
from shoal.cli import app
from shoal.store.tables import read_about

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r'(?ms)^(<!-- not run -->\n)?```(\w*)(?: title="(.*?)")?\n(.*?)^```$')


def examples(page):
    """The language, the file name and the text of each block that is run, or saved under its title."""
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [
        (language, title, text)
        for is_skipped, language, title, text in blocks
        if not is_skipped and (title or language in ("sh", "python"))
    ]


def run_examples(blocks):
    """Shoal's commands run in this process, which spares each its imports. Any other goes to a shell."""
    names = {}
    for language, title, text in blocks:
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        else:
            for line in text.splitlines():
                run_command(line)


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "cd":
        os.chdir(*arguments)
    elif program == "shoal":
        with stages_here():
            shoal_(*arguments)
    else:
        subprocess.run(line, shell=True, check=True, env=ENV)


@pytest.fixture(scope="module")
def tutorial_files(tmp_path_factory):
    """A folder as it is after the tutorial's first example. The other pages start from there."""
    folder = tmp_path_factory.mktemp("tutorial")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_examples(examples(ROOT / "docs/tutorial.md")[:1])
    return folder


@pytest.mark.manual
@pytest.mark.parametrize("page", [page for page in PAGES[1:] if examples(page)], ids=lambda page: page.stem)
def test_a_pages_examples_run_without_error(page, tutorial_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(tutorial_files, tmp_path / "work"))
    run_examples(examples(page)[page.stem == "tutorial" :])


@pytest.mark.manual
def test_the_tutorials_pack_shows_what_the_tutorial_says(tutorial_files, tmp_path):
    result = shutil.copytree(tutorial_files / "result", tmp_path / "result")
    shoal_("report", result, "--period", "2026-05")
    first = shoal.read("pack_lines", folder=result).query("ranked_in == 'to fix' and versus_before > 0")
    assert {"wifi" in name.lower() for name in first["name"]} == {True}
    assert "nois" in " ".join(shoal.read("drivers", folder=result)["name"][:5]).lower()
    assert "The staff were friendly" not in str(read_about(result / "themes.parquet")["candidates"])


def test_the_reference_is_what_the_code_says():
    for path, text in runpy.run_path(str(ROOT / "docs/reference/generate.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name} is out of date. Run `make reference`."


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_every_link_into_the_manual_leads_to_a_heading(name):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", (ROOT / name).read_text(encoding="utf-8")):
        assert (ROOT / file).is_file(), file
        titles = re.findall(r"(?m)^#+ (.*)", (ROOT / file).read_text(encoding="utf-8")) if anchor else [""]
        assert anchor in {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}, file


def test_every_command_and_option_that_is_mentioned_exists():
    commands = typer.main.get_command(app).commands
    for page in PAGES:
        for name, rest in re.findall(r"(?m)(?:^|`|&& )shoal ([a-z]+)([^`#&\n]*)", page.read_text(encoding="utf-8")):
            options = {option for each in commands[name].params for option in each.opts + each.secondary_opts}
            assert set(re.findall(r"(?<= )--?[a-z][a-z-]*", rest)) <= options, f"{page.name}: shoal {name}{rest}"
