"""The hub's real client, against a small hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from shoal import ShoalError, ShoalWarning
from shoal.vectors.transformer import hub

NAME, OLD, NEW = "someone/small", "a" * 40, "b" * 40
MODULES = json.dumps([{"path": "", "type": "Transformer"}, {"path": "1_Pooling", "type": "Pooling"}])
SMALL = {"modules.json": MODULES, "config.json": "{}", "tokenizer.json": "{}", "1_Pooling/config.json": "{}"}
SHARDS = {"a": "model-00001-of-00002.safetensors", "b": "model-00002-of-00002.safetensors"}


def digest(body):
    return hashlib.sha1(body.encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server, parts = self.server, self.path.partition("?")[0].split("/")
        revision = parts[-1 if parts[1] == "api" else 4]
        commit = server.main if revision == "main" else revision
        server.requests += 1
        if server.silent:
            server.finished.wait(5)
        elif NAME not in self.path:
            self.reply(401, {"X-Error-Code": "RepoNotFound"})
        elif commit not in server.commits:
            self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        elif parts[-2] == "tree":
            files = [
                {"type": "file", "path": file, "size": len(body), "oid": digest(body)}
                for file, body in server.commits[commit].items()
            ]
            self.reply(200, {}, json.dumps(files))
        elif parts[1] == "api":
            siblings = [{"rfilename": file} for file in server.commits[commit]]
            self.reply(200, {}, json.dumps({"id": NAME, "sha": commit, "siblings": siblings}))
        elif (body := server.commits[commit].get("/".join(parts[5:]))) is None:
            self.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        else:
            server.main = server.next_main or server.main
            self.reply(200, {"X-Repo-Commit": commit, "ETag": digest(body)}, body)

    def do_GET(self):
        self.do_HEAD()

    def reply(self, status, headers, body=""):
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.commits = {OLD: SMALL | {"model.safetensors": "old"}, NEW: SMALL | {"model.safetensors": "new"}}
        server.main, server.next_main, server.requests = NEW, None, 0
        server.silent, server.finished = False, threading.Event()
        client = huggingface_hub.HfApi(f"http://127.0.0.1:{server.server_port}", token=False)
        for call in ("model_info", "hf_hub_download", "snapshot_download"):
            monkeypatch.setattr(huggingface_hub, call, getattr(client, call))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def fetch(name=NAME):
    """As a new process would."""
    hub.hub_folder.cache_clear()
    return hub.model_folder(name)


def weights():
    return (fetch() / "model.safetensors").read_text()


def test_a_default_model_stays_at_its_commit_when_the_hub_and_the_cache_move_on(server, monkeypatch):
    assert weights() == "new"
    monkeypatch.setitem(hub.COMMITS, NAME, OLD)
    assert weights() == "old"
    server.requests = 0
    assert (weights(), server.requests) == ("old", 0)


def test_the_latest_commit_stands_in_for_one_that_is_gone(server, monkeypatch):
    monkeypatch.setitem(hub.COMMITS, NAME, OLD)
    del server.commits[OLD]
    with pytest.warns(ShoalWarning, match=f"{NEW} stands in"):
        assert weights() == "new"


def test_a_commit_during_the_download_does_not_split_the_model(server):
    server.main, server.next_main = OLD, NEW
    assert weights() == "old"


@pytest.mark.parametrize("lost", ["1_Pooling/config.json", "tokenizer.json", SHARDS["b"]])
def test_a_download_that_was_cut_short_is_completed(server, lost):
    index = {"model.safetensors.index.json": json.dumps({"weight_map": SHARDS})}
    server.commits[NEW] = SMALL | index | {shard: shard for shard in SHARDS.values()}
    (fetch() / lost).unlink()
    assert (fetch() / lost).is_file()
    server.requests = 0
    fetch()
    assert server.requests == 0


def test_a_model_without_modules_is_fetched_once(server):
    del server.commits[NEW]["modules.json"]
    assert weights() == "new"
    server.requests = 0
    assert (weights(), server.requests) == ("new", 0)


def test_only_the_files_that_are_needed_are_fetched(server):
    needed = {*server.commits[NEW], "bpe.codes"}
    others = ["bpe.codes", "pytorch_model.bin", "onnx/model.onnx", "onnx/config.json", "README.md"]
    server.commits[NEW] |= {file: file for file in others}
    folder = fetch()
    assert {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()} == needed


def test_a_later_module_without_its_weights_is_completed(server):
    modules = json.dumps([*json.loads(MODULES), {"path": "2_Dense", "type": "Dense"}])
    server.commits[NEW] |= {"modules.json": modules, "2_Dense/config.json": "{}", "2_Dense/model.safetensors": "dense"}
    (fetch() / "2_Dense/model.safetensors").unlink()
    assert (fetch() / "2_Dense/model.safetensors").is_file()


def test_an_unknown_model_is_explained(server):
    with pytest.raises(ShoalError, match=r"no such model.*OWNER/MODEL.*HF_TOKEN"):
        fetch("small")


def test_a_silent_hub_is_explained(server, monkeypatch):
    monkeypatch.setattr(hub, "SECONDS_TO_ANSWER", 0.05)
    server.silent = True
    with pytest.raises(ShoalError, match=r"someone/small.*could not be fetched.*timed out"):
        fetch()
