"""dvc.yaml names the library code that each stage calls."""

import re
from pathlib import Path

import pytest

from projects import CHECKOUT
from shoal.methods.registry import METHODS, method_code
from shoal.project.params import parse_yaml

PACKAGE = CHECKOUT / "src/shoal"
STAGES = parse_yaml((CHECKOUT / "dvc.yaml").read_bytes(), "dvc.yaml")["stages"]
LIBRARY = r"from shoal\.((?:corpora|text|vectors|methods|evaluation|topics|report)\.[\w.]+) import"


def reached(files):
    """The library's files that these import, at any remove."""
    found, waiting = set(), list(files)
    while waiting:
        modules = {Path(*name.split(".")).with_suffix(".py") for name in re.findall(LIBRARY, waiting.pop().read_text())}
        waiting += [PACKAGE / module for module in modules - found if (PACKAGE / module).exists()]
        found |= modules
    # The registry only chooses the method, whose own link is a dependency.
    return found - {Path("methods/registry.py")}


def undeclared(stage, files, *more):
    deps = STAGES[stage].get("do", STAGES[stage])["deps"]
    declared = [dep.removeprefix(".shoal/code/") for dep in deps] + list(more)
    return {file for file in reached(files) if not any(file.is_relative_to(dep) for dep in declared)}


@pytest.mark.parametrize("stage", [stage for stage in STAGES if stage != "check"])
def test_a_stage_depends_on_the_code_that_it_calls(stage):
    assert undeclared(stage, [CHECKOUT / f"stages/{stage}.py"]) == set()


@pytest.mark.parametrize("stage", ["cluster", "study"])
@pytest.mark.parametrize("method", METHODS)
def test_a_run_depends_on_the_code_that_its_method_calls(method, stage):
    own = "methods" / method_code(method)
    files = [PACKAGE / own] if own.suffix else (PACKAGE / own).glob("*.py")
    assert undeclared(stage, files, own) == set()
