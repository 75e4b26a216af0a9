"""The manual's links lead somewhere, and its commands have the options that it gives them."""

import re
from pathlib import Path

import pytest
import typer

from shoal.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    }


@every_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.is_file(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@every_page
def test_every_command_and_option_exists(page):
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(r"(?m)(?:^|`|&& )shoal ([a-z]+)([^`#&\n]*)", page.read_text(encoding="utf-8")):
        options = {option for each in commands[name].params for option in each.opts + each.secondary_opts}
        assert set(re.findall(r"(?<= )--?[a-z][a-z-]*", rest)) <= options, f"shoal {name}{rest}"
