import json

import pytest

import shoal
from projects import fresh_clone
from shoal.pipeline.links import ensure_previous
from shoal.settings.params import load_settings
from shoal.stages import cluster, evaluate
from shoal.store.layout import Layout


@pytest.mark.slow
def test_googlenews_goes_from_the_mirror_to_the_report(tmp_path, mirror):
    project = fresh_clone(tmp_path, SHOAL_MIRROR=str(mirror))
    project.shoal("use", "quick")
    runs = load_settings(tmp_path).runs
    kept = {"googlenews-arl_adv": runs["googlenews-arl_adv"].model_dump(exclude_defaults=True) | {"seeds": 3}}
    only = ["googlenews"]
    project.set(downloads=only, active=only, vectors={"googlenews": {"corpus": "googlenews"}}, runs=kept, protocols={})
    project.set(describe__map_texts=100, retrieval__queries=300, encodings={})
    project.repro_here()

    adversarial = json.loads((tmp_path / "reports/metrics.json").read_text())["runs"]["googlenews-arl_adv"]
    assert adversarial["nmi"] > 0.895  # The paper has .905.
    precision = adversarial["precision_at_50"]
    assert precision["clusters"] > max(precision["no_clusters"], precision["random_clusters"]) + 0.05
    assert len(shoal.read("assignments", run="googlenews-arl_adv", folder=tmp_path)) == 11_109

    project.set(runs={"plain": runs["googlenews-arl"].model_dump(exclude_defaults=True) | {"seeds": 3}})
    ensure_previous(Layout(tmp_path).previous("plain"))
    for stage in (cluster, evaluate):
        stage.main(load_settings(tmp_path), Layout(tmp_path), "plain")
    # Only the gain in NMI holds from seed to seed, and from one processor to another.
    assert adversarial["nmi"] > round(shoal.read("scores", folder=tmp_path)["nmi"].mean(), 4)
