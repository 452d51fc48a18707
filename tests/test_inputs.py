"""Fetching and preparing inputs, from a folder and from a server on loopback."""

import bz2
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from msgspec.structs import replace

import spbench
from spbench._events import Observer
from spbench._inputs import catalog
from spbench._inputs.catalog import InputClass
from spbench._inputs.manifest import manifest
from spbench._inputs.prepare import is_ready, prepare

TEXT = b"a small stand-in for the dump\n" * 1000
PACKED = bz2.compress(TEXT)
MEDIUM = InputClass("bzip2", "medium")


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch):
    monkeypatch.setenv("SPBENCH_CACHE", "cache")


@pytest.fixture
def download(monkeypatch):
    changes = {
        "sha256": hashlib.sha256(PACKED).hexdigest(),
        "bytes": len(PACKED),
        "unpacked_bytes": len(TEXT),
    }
    entry = replace(manifest()["enwiki"], **changes)
    monkeypatch.setattr(catalog, "manifest", lambda: {"enwiki": entry})
    return entry


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.paths.append(self.path)
            self.send_response(served.status)
            self.send_header("Content-Length", str(len(PACKED)))
            self.end_headers()
            self.wfile.write(served.body)

        def log_message(self, *_):
            pass

    served = HTTPServer(("127.0.0.1", 0), Handler)
    served.paths, served.status, served.body = [], 200, PACKED
    threading.Thread(target=served.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("SPBENCH_INPUT_MIRROR", f"http://127.0.0.1:{served.server_port}/m/")
    yield served
    served.shutdown()
    served.server_close()


def test_a_class_repeats_the_dump_which_is_fetched_once(download, server):
    assert prepare(MEDIUM, Observer()).read_bytes() == TEXT * 8
    assert bz2.decompress(prepare(MEDIUM, Observer(), compressed=True).read_bytes()) == TEXT * 8
    assert server.paths == [f"/m/{download.repository}/{download.path}"]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (404, PACKED, "HTTP status 404"),
        (200, PACKED[::-1], "SHA-256"),
        (200, PACKED[:20], "connection failed"),
    ],
)
def test_a_bad_download_keeps_nothing_and_can_be_tried_again(download, server, status, body, words):
    server.status, server.body = status, body
    with pytest.raises(spbench.UsageError, match=words):
        prepare(MEDIUM, Observer())
    assert [each.name for each in Path("cache").rglob("*") if each.is_file()] == [".lock"]
    server.status, server.body = 200, PACKED
    assert prepare(MEDIUM, Observer()).read_bytes() == TEXT * 8


def test_files_that_were_changed_are_made_again(download, server):
    path = prepare(MEDIUM, Observer())
    path.write_bytes(TEXT)
    next(Path("cache").rglob("enwiki*")).write_bytes(b"damaged")
    assert not is_ready(MEDIUM)
    assert prepare(MEDIUM, Observer()).read_bytes() == TEXT * 8


def test_a_mirror_that_lacks_the_file_is_named(cli, monkeypatch):
    monkeypatch.setenv("SPBENCH_INPUT_MIRROR", "/nowhere")
    cli("exec -bench bzip2_sequential -input small").refused("/nowhere/piskvorky", "No such file")


def test_the_test_class_is_the_same_everywhere(cli):
    (row,) = cli("download-inputs -app bzip2 -class test -json").rows
    assert hashlib.sha256(Path(row["path"]).read_bytes()).hexdigest()[:16] == "431ef27f5f91183b"


def test_list_inputs_says_that_classes_repeat_the_dump(cli):
    shown = cli("list-inputs -app bzip2").out
    assert "repeated 32 times" in shown
    assert "CC BY-SA" in shown
    assert [row["ready"] for row in cli("list-inputs -app bzip2 -json").rows] == [False] * 5


def test_the_manifest_describes_the_real_dump(cli, mirror):
    entry = manifest()["enwiki"]
    (row,) = cli("download-inputs -app bzip2 -class small -force -json").rows
    assert Path(row["path"]).stat().st_size == entry.unpacked_bytes
    assert (mirror / entry.repository / entry.path).stat().st_size == entry.bytes
    assert f"/{entry.commit}/" in entry.url
