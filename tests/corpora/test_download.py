import errno
import hashlib
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pooch
import pytest

from shoal.corpora.public import download as downloads
from shoal.corpora.public.download import Entry, download, entries
from shoal.corpora.source import Source
from shoal.errors import ShoalError

BODY = b'{"Id": "7", "clusterNo": 3, "textCleaned": "otter opens bakery"}\n' * 2000
LOGIN = b"<!DOCTYPE html>\n<html><head><title>Sign in</title></head>\n<body><p>Please sign in.</p></body></html>\n"
SHA256 = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and then the last one for ever."""

    def do_GET(self):
        reply = self.server.replies[min(self.server.requests, len(self.server.replies) - 1)]
        self.server.requests += 1
        if reply == "silent":
            self.server.finished.wait(5)
        elif isinstance(reply, int):
            self.send_error(reply)
        elif isinstance(reply, bytes):  # With no length, so that the transfer seems whole.
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply)
        else:
            self.send_response(200)
            self.send_header("Content-Length", "unknown" if reply == "garbled" else str(len(BODY)))
            self.end_headers()
            self.wfile.write({"truncated": BODY[:70_000], "altered": BODY.upper()}.get(reply, BODY))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests, server.finished = ["whole"], 0, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/News"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))  # macOS puts its caches below this instead.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SHOAL_MIRROR", raising=False)
    monkeypatch.setattr(downloads, "SECONDS_BEFORE_RETRIES", (0, 0))
    return pooch.os_cache("shoal") / "news"


@pytest.fixture
def get(server, tmp_path):
    def get(sha256=SHA256):
        source = Source(reader="googlenews", files={"News": {"url": server.url, "sha256": sha256}})
        download("news", source, tmp_path / "out")
        assert [path.name for path in (tmp_path / "out").iterdir()] == ["News"]
        return (tmp_path / "out/News").read_bytes()

    return get


def test_a_second_download_comes_from_the_cache(get, server, cache):
    assert get() == get() == (cache / "News").read_bytes() == BODY
    assert server.requests == 1


@pytest.mark.parametrize("fault", [500, 503, 429, "truncated", "altered"])
def test_a_passing_fault_is_retried(fault, get, server):
    server.replies = [fault, fault, "whole"]
    assert get() == BODY
    assert server.requests == 3


@pytest.mark.parametrize(
    ("fault", "sha256", "cause", "requests"),
    [
        (503, SHA256, "answered 503", 3),
        (404, SHA256, "answered 404", 1),
        ("altered", SHA256, f"not sha256:{SHA256}", 3),
        ("truncated", None, "transfer failed", 3),
        ("garbled", None, "transfer failed", 3),
    ],
)
def test_a_failure_leaves_no_file_and_says_what_to_put_where(
    fault, sha256, cause, requests, get, server, cache, tmp_path
):
    server.replies = [fault]
    with pytest.raises(ShoalError, match=cause) as error:
        get(sha256)
    assert f"{server.url}\n    as {cache / 'News'}" in str(error.value)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []

    (cache / "News").write_bytes(BODY)
    assert get(sha256) == BODY
    assert server.requests == requests


def test_a_silent_server_times_out(get, server, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.05)
    server.replies = ["silent"]
    with pytest.raises(ShoalError, match="timed out"):
        get()


@pytest.mark.parametrize("name", ["news", "googlenews"])
def test_the_mirror_comes_first_under_the_name_of_the_corpus_or_reader(name, get, server, write, monkeypatch, cache):
    write(cache / "News", "older")
    monkeypatch.setenv("SHOAL_MIRROR", str(write(f"mirror/{name}/News", BODY).parents[1]))
    assert get(sha256=None) == BODY
    assert server.requests == 0


def test_wrong_local_copies_are_reported_and_not_used(get, write, monkeypatch, cache, capsys):
    copies = [write("mirror/news/News", "wrong"), write(cache / "News", "wrong")]
    monkeypatch.setenv("SHOAL_MIRROR", str(copies[0].parents[1]))
    assert get() == BODY
    messages = capsys.readouterr().err
    assert all(f"{path} is not used: its checksum" in messages for path in copies)


def test_a_file_without_a_known_checksum_is_said_to_be_unchecked(get, capsys):
    get(sha256=None)
    assert "No checksum is known for News" in capsys.readouterr().err


@pytest.mark.parametrize("reply", [LOGIN, BODY[:70_000], b""], ids=["login", "half", "empty"])
@pytest.mark.parametrize(("reader", "name"), [("googlenews", "News"), ("drugs_full", "a.zip"), ("files", "a.jsonl")])
def test_a_download_without_a_checksum_is_cached_only_if_it_can_be_read(reply, reader, name, get, server, tmp_path):
    server.replies = [reply, "whole"]
    with pytest.raises(ShoalError, match=f"{name} cannot be read as news"):
        download("news", Source(reader=reader, files={name: {"url": server.url}}), tmp_path / "out")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    assert get(sha256=None) == get(sha256=None) == BODY
    assert server.requests == 2


def test_a_cached_file_that_cannot_be_read_is_named(get, write, cache):
    write(cache / "News", LOGIN)
    with pytest.raises(ShoalError, match=f"cannot be read as news: {cache / 'News'}"):
        get(sha256=None)


def test_a_folder_that_cannot_be_written_is_an_error(get, write):
    write("out", "a file in the folder's place")
    with pytest.raises(ShoalError, match="Could not store the files of news"):
        get()


def test_a_full_disk_is_not_taken_for_a_fault_of_the_network(get, server, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(downloads._Metered, "write", full)
    with pytest.raises(ShoalError, match=r"Could not store .*No space left"):
        get()
    assert server.requests == 1


def test_a_blob_checksum_is_the_one_git_gives(write):
    path = write("file", BODY)
    blob = subprocess.check_output(["git", "hash-object", "--stdin"], input=BODY, cwd=path.parent).decode()
    entry = Entry("file", "", f"git-blob:{blob.strip()}")
    assert entry.mismatch(path) is None
    assert entry.mismatch(write("other", BODY.upper()))


def test_the_catalogue_checks_event_by_blob_and_cannot_check_all_drug_reviews():
    [event], [drugs] = entries(Source(reader="event")), entries(Source(reader="drugs_full"))
    assert event.checksum.startswith("git-blob:")
    assert drugs.checksum is None


def test_a_dump_must_be_brought_by_the_user(tmp_path):
    with pytest.raises(ShoalError, match=r"archive\.org.* put Posts\.xml in data/raw/cooking/"):
        download("cooking", Source(reader="stackexchange_dump"), tmp_path)
