import shutil

import pytest

from projects import shoal_
from reviewing import OPTIONS, tickets


@pytest.fixture(scope="session")
def first_fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    tickets().drop(columns="Topic").to_csv(folder / "tickets.csv", index=False)
    shoal_("cluster", folder / "tickets.csv", *OPTIONS, "--out", folder / "result")
    return folder / "result"


@pytest.fixture
def result(first_fit, tmp_path):
    return shutil.copytree(first_fit, tmp_path / "result")


@pytest.fixture(scope="session")
def ids(first_fit):
    """Each topic's cluster."""
    import shoal

    clusters = shoal.read("assignments", folder=first_fit)["cluster"]
    assert clusters[:180].groupby(tickets()["Topic"]).nunique().eq(1).all()
    return {topic: int(cluster) for topic, cluster in clusters.groupby(tickets()["Topic"]).first().items()}


@pytest.fixture
def tab(browser):
    """The test fails if the page throws, or asks any other host for anything."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:", "blob:")) or faults.append(sent)
        )
        yield page
    assert faults == []
