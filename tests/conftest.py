import gc
import json
import logging
import os
import pickle
import shutil
import uuid
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import pytest
from dvc.utils import strictyaml
from fsspec.implementations.memory import MemoryFileSystem
from hypothesis import settings
from ruamel.yaml import YAML

from services import KEYS, Postgres, http_server

# Git and DVC wait for the disk at every write, which is a third of the time of a small refresh.
if Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > 2**32:
    os.environ["PYTEST_DEBUG_TEMPROOT"] = "/dev/shm"
    DVC_DATABASES = TemporaryDirectory(dir="/dev/shm")
    os.environ["DVC_SITE_CACHE_DIR"] = DVC_DATABASES.name
gc.set_threshold(100_000)  # As the `shoal` command does.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SLOWEST = [
    "test_serve.py", "test_refresh.py", "test_sharing.py", "test_app.py", "test_dvc.py", "test_forget_shared.py",
    "test_pack.py", "test_writing.py", "test_forget.py", "test_sources.py", "test_stored.py", "test_encoders.py",
    "test_pipeline_2.py", "test_pipeline_3.py", "test_previous.py", "test_explorer.py", "test_storage.py",
    "test_googlenews.py", "test_wheel.py", "test_random_walk.py", "test_workers.py",
]  # fmt: skip


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no core is left alone with one at the end."""
    items.sort(key=lambda item: SLOWEST.index(item.path.name) if item.path.name in SLOWEST else len(SLOWEST))


@pytest.fixture(scope="module", autouse=True)
def frozen_imports():
    """The encode stage collects garbage, and would each time go through every library that any test has imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def empty_memory_file_system():
    """DVC leaves files there, and searches all of them whenever it hashes a folder."""
    MemoryFileSystem.store.clear()
    MemoryFileSystem.pseudo_dirs[:] = [""]


@pytest.fixture(scope="session", autouse=True)
def yaml_parsed_once():
    """A refresh parses and validates the same few files some 70 times, mostly in DVC. Each caller gets a copy."""
    load, validate, valid = YAML.load, strictyaml.validate, {}
    parsed = cache(lambda text: pickle.dumps(load(YAML(typ="safe"), text)))

    def remembering(yaml, text):
        is_plain = yaml.typ == ["safe"] and isinstance(text, str | bytes)
        return pickle.loads(parsed(text)) if is_plain else load(yaml, text)

    def validating(data, schema, text=None, **where):
        if (id(schema), text) not in valid or text is None:
            valid[id(schema), text] = pickle.dumps(validate(data, schema, text, **where))
        return pickle.loads(valid[id(schema), text])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(YAML, "load", remembering)
        patch.setattr(strictyaml, "validate", validating)
        yield


def missing(reason):
    """Skip a test that lacks something, except in CI, where everything must be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def mirror():
    if not os.environ.get("SHOAL_MIRROR"):
        missing("needs a real corpus: set SHOAL_MIRROR to a folder of <corpus>/<file>")
    return Path(os.environ["SHOAL_MIRROR"]).resolve()


@pytest.fixture(scope="module")
def browser():
    """Playwright's event loop must not outlive a file, as other tests start their own."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        missing("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def s3():
    import boto3
    from moto.server import create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, create_backend_app("s3"), threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        for key, value in KEYS.items():
            patch.setenv(key, value)
        yield boto3.resource("s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{server.port}")
    server.shutdown()


@pytest.fixture
def bucket(s3):
    return s3.create_bucket(Bucket=uuid.uuid4().hex)


@pytest.fixture
def postgres():
    found = [*map(Path, filter(None, [shutil.which("initdb")])), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not found:
        missing("needs PostgreSQL: initdb on PATH, or Debian's package")
    with TemporaryDirectory() as folder:  # Another user must be able to reach it.
        (server := Postgres(found[0].parent, Path(folder))).start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture
def alerts(monkeypatch):
    """What a webhook has received."""
    received = []

    def take(request):
        received.append(json.loads(request.rfile.read(int(request.headers["Content-Length"]))))
        request.send_response(200)
        request.end_headers()

    with http_server(do_POST=take) as host:
        monkeypatch.setenv("SHOAL_NOTIFY", f"json://{host}/zqxj-hook")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield received
