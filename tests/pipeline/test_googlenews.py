import json

import shoal
from projects import fresh_clone
from shoal.project.params import load_settings


def test_googlenews_goes_from_the_mirror_to_the_report(tmp_path, mirror):
    project = fresh_clone(tmp_path, SHOAL_MIRROR=str(mirror))
    project.run("shoal", "use", "quick")
    runs = load_settings(tmp_path).runs
    kept = {name: runs[name].model_dump(exclude_defaults=True) for name in ("googlenews-arl_adv", "googlenews-arl")}
    only = ["googlenews"]
    project.set(downloads=only, active=only, vectors={"googlenews": {"corpus": "googlenews"}}, runs=kept, protocols={})
    project.set(describe__map_texts=100, retrieval__queries=300, encodings={})
    project.repro()

    metrics = json.loads((tmp_path / "reports/metrics.json").read_text())["runs"]
    adversarial, plain = metrics["googlenews-arl_adv"], metrics["googlenews-arl"]
    assert adversarial["nmi"] > 0.895  # The paper has .905.
    assert adversarial["acc"] > plain["acc"]
    precision = adversarial["precision_at_50"]
    assert precision["clusters"] > max(precision["no_clusters"], precision["random_clusters"]) + 0.05
    assert len(shoal.read("assignments", run="googlenews-arl_adv", folder=tmp_path)) == 11_109
