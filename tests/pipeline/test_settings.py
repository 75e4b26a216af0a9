import pytest

from projects import CHECKOUT, fresh_clone
from shoal import ShoalError
from shoal.methods.registry import METHODS, get_method
from shoal.pipeline.upgrade import upgraded
from shoal.settings.checks import check_settings
from shoal.settings.params import load_settings, parse_settings, parse_yaml, write_settings
from shoal.settings.profiles import PROFILES, use_profile


@pytest.fixture
def project(tmp_path):
    return fresh_clone(tmp_path)


@pytest.mark.parametrize("profile", list(parse_yaml(PROFILES.read_bytes(), "")))
def test_a_profile_is_valid_and_can_be_switched_back_without_a_trace(project, profile):
    use_profile(project.root, "demo")
    before = (project.root / "params.yaml").read_text()
    check_settings(use_profile(project.root, profile))
    use_profile(project.root, "demo")
    assert (project.root / "params.yaml").read_text() == before
    assert "# The paper's 50 does not work" in before


def test_a_profile_prints_the_runs_of_your_own_that_it_replaces(project, capsys):
    use_profile(project.root, "demo")
    project.set(**{"runs__docstrings-gsdmm__seeds": 7})
    capsys.readouterr()
    use_profile(project.root, "quick")
    (line,) = capsys.readouterr().err.splitlines()
    assert 'docstrings-gsdmm: {"corpus": "docstrings", "method": "gsdmm"' in line
    assert '"seeds": 7' in line


def test_the_papers_own_files_get_the_same_experiments_as_their_stand_ins(project):
    paper, own = (use_profile(project.root, profile) for profile in ("paper", "paper_files"))
    assert set(own.active) == {"googlenews", "trec_subset", "event", "stackoverflow", "drugs_full"}
    assert own.runs["event-arl_adv"].seeds == 10
    assert [len(each) for each in (own.runs, own.studies, own.protocols)] == [56, 9, 10]
    assert [len(each) for each in (paper.runs, paper.studies, paper.protocols)] == [56, 9, 10]


def test_a_written_cron_line_can_be_edited_to_start_with_a_star(tmp_path):
    params = tmp_path / "params.yaml"
    write_settings(load_settings(CHECKOUT), params)
    params.write_text(params.read_text().replace("0 2 * * *", "*/15 * * * *"))
    assert load_settings(tmp_path).schedules["nightly"].cron == "*/15 * * * *"


@pytest.mark.parametrize("method", METHODS)
def test_params_lists_each_methods_defaults(method):
    assert load_settings(CHECKOUT).method_settings(method) == get_method(method).settings()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"active": ["docstring"]}, 'Did you mean "docstrings"'),
        ({"word2vec__dimensions": 0}, "word2vec.dimensions: Input should be greater than 0"),
        ({"methods__arl_adv__epsilon": float("nan")}, "methods.arl_adv.epsilon"),
        ({"methods__gsdm": {}}, 'Did you mean "gsdmm"'),
        ({"runs__a; rm": {"corpus": "docstrings", "method": "gsdmm", "input": "x"}}, "should match pattern"),
        ({"corpora__docstrings__source": {"reader": "files"}}, "DVC would empty data/raw/docstrings"),
        ({"runs__docstrings-blend__input": "tokens/docstrings"}, "Use encodings/docstrings"),
        ({"encodings__docstrings__corpus": "trec"}, "encodings.docstrings.corpus"),
        ({"format": 3}, "Upgrade Shoal"),
    ],
)
def test_a_bad_setting_is_named(project, change, message):
    project.set(**change)
    with pytest.raises(ShoalError, match=message):
        check_settings(load_settings(project.root))


def test_a_mistake_on_the_command_line_ends_with_code_2(project):
    assert project.run("shoal", "use", "quik", code=2).startswith('Error: There is no profile "quik". Did you mean')


def test_settings_from_before_masking_was_the_default_are_masked():
    old = (CHECKOUT / "params.yaml").read_text().replace("format: 2", "format: 1").replace("mask: true", "mask: false")
    assert parse_settings(old.encode(), "params.yaml").report.mask
    new = upgraded({"params.yaml": old, "dvc.yaml": (CHECKOUT / "dvc.yaml").read_text()})["params.yaml"]
    assert new == (CHECKOUT / "params.yaml").read_text()
