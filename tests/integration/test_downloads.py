"""Fetching from a server on loopback, which cuts connections and serves wrong files."""

import hashlib
import io
import random
import signal
import tarfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
from msgspec.structs import replace
from support import PATIENCE_S, wait_for

import spbench
from spbench._inputs import transfer
from spbench._inputs.download import fetch
from spbench._inputs.manifest import manifest
from spbench._model.observer import Observer

FILES = {"a.bin": random.Random(1).randbytes(200_000), "sub/b #1.bin": b"small"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        name = unquote(self.path).split(f"/{server.folder}/")[1]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.requests.append((name, start))
        if name == "a.bin" and server.refusals:
            status, headers = server.refusals.pop(0)
            self.send_response(status)
            for header in {"Content-Length": "0", **headers}.items():
                self.send_header(*header)
            self.end_headers()
            return
        body = server.files.get(name)
        if body is None or (server.ranges and start >= len(body)):
            self.send_error(404 if body is None else 416)
            return
        partial = start and server.ranges
        body = body[start:] if partial else body
        self.send_response(206 if partial else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        most = server.cuts.pop(0) if server.cuts and len(body) > 100 else None
        self.wfile.write(body[:most])
        if most:
            server.may_hang_up.wait(PATIENCE_S)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.files, served.folder, served.requests = dict(FILES), "data", []
    served.cuts, served.ranges = [], True  # `cuts`: the bytes that each next reply gets to send
    served.refusals = []
    monkeypatch.setattr(transfer, "_PAUSES_S", (0, 0))
    served.may_hang_up = threading.Event()
    served.may_hang_up.set()
    threading.Thread(target=served.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("SPBENCH_INPUT_MIRROR", f"http://127.0.0.1:{served.server_port}/m/")
    monkeypatch.setenv("SPBENCH_CACHE", "cache")
    yield served
    served.may_hang_up.set()
    served.shutdown()
    served.server_close()


@pytest.fixture
def download(tmp_path):
    lines = [f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in FILES.items()]
    (tmp_path / "sums").write_text("".join(lines))
    return replace(manifest()["highway"], folder="data", checksums=str(tmp_path / "sums"))


def fetched(download, **options):
    folder = fetch(download, Observer(), **options)
    return {
        str(each.relative_to(folder)): each.read_bytes()
        for each in folder.rglob("*")
        if each.is_file()
    }


def starts(server, name="a.bin"):
    return [start for each, start in server.requests if each == name]


def test_only_what_is_missing_or_damaged_is_fetched(download, server):
    assert fetched(download) == fetched(download) == FILES
    assert len(server.requests) == 2
    next(Path("cache").rglob("a.bin")).write_bytes(b"damaged")
    assert fetched(download) == FILES
    assert server.requests[2:] == [("a.bin", 0)]
    assert fetched(download, force=True) == FILES
    assert len(server.requests) == 5


@pytest.mark.parametrize("ranges", [True, False])
def test_cut_connections_are_taken_up_again(download, server, ranges):
    server.cuts, server.ranges = [32768, 65536], ranges
    assert fetched(download) == FILES
    assert starts(server) == [0, 32768, 98304 if ranges else 65536]


def test_the_next_command_goes_on_after_one_that_gave_up(download, server):
    server.cuts = [65536, 0, 0, 0]
    with pytest.raises(spbench.UsageError, match=r"a\.bin: the connection failed"):
        fetched(download)
    assert fetched(download) == FILES
    assert starts(server) == [0, *[65536] * 4]


@pytest.mark.parametrize("part", [b"another file's start", FILES["a.bin"], bytes(300_000)], ids=len)
def test_any_part_that_was_left_behind_ends_as_the_right_file(download, server, part):
    folder = Path("cache/inputs/downloads", download.repository, "data")
    folder.mkdir(parents=True)
    (folder / "a.bin.part").write_bytes(part)
    assert fetched(download) == FILES
    assert starts(server) == [len(part)] + [0] * (part != FILES["a.bin"])


@pytest.mark.parametrize(("body", "words"), [(None, "HTTP status 404"), (b"other", "SHA-256")])
def test_a_wrong_or_missing_file_is_named_and_not_kept(download, server, body, words):
    server.files["a.bin"] = body
    with pytest.raises(spbench.UsageError, match=rf"data/a\.bin.*{words}"):
        fetched(download)
    assert not list(Path("cache").rglob("a.bin*"))
    server.files = FILES
    assert fetched(download) == FILES


def test_a_server_that_is_down(download, server):
    server.shutdown()
    server.server_close()
    with pytest.raises(spbench.UsageError, match="the connection failed"):
        fetched(download)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_command_is_resumed(cli, server, mirror, number, code):
    dump = manifest()["enwiki"]
    (name,) = dump.files()
    server.folder, server.cuts = dump.folder, [2**19]
    server.files = {name: (mirror / dump.repository / dump.folder / name).read_bytes()}
    server.may_hang_up.clear()
    line = "download-inputs -app bzip2 -class small"
    process = cli.start(line)
    wait_for(
        lambda: [each for each in Path("cache").rglob("*.part") if each.stat().st_size == 2**19]
    )
    process.send_signal(number)
    assert cli.finish(process).code == code
    result = cli(line)
    assert (result.code, starts(server, name)) == (0, [0, 2**19])
    assert "Wikipedia's contributors" in result.out
    assert "Licence: CC BY-SA" in result.out


def test_a_file_that_its_home_has_only_in_an_archive(server, monkeypatch, mirror):
    posts = manifest()["posts"]
    given = mirror / posts.repository / posts.folder / "tweets_GroundTruth.txt"
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.add(given, "any/tweets_GroundTruth.txt")
    server.folder, server.files = posts.commit, {f"{posts.folder}.tar.gz": packed.getvalue()}
    monkeypatch.setattr("spbench._inputs.download._HOME", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("SPBENCH_INPUT_MIRROR")
    with pytest.raises(spbench.UsageError, match="is damaged or is another file"):
        fetch(posts, Observer())
    right = replace(posts, archive_sha256=hashlib.sha256(packed.getvalue()).hexdigest())
    (file,) = fetch(right, Observer()).iterdir()
    assert file.read_bytes() == given.read_bytes()


def test_passing_faults_and_a_stalled_body_are_tried_again(download, server, monkeypatch):
    monkeypatch.setattr(transfer, "_TIMEOUT_S", 1)
    server.refusals, server.cuts = [(500, {}), (504, {})], [32768]
    server.may_hang_up.clear()
    assert fetched(download) == FILES
    assert starts(server)[:4] == [0, 0, 0, 32768]


def test_a_rate_limit_is_waited_out_and_told(download, server):
    server.refusals, told = [(429, {"Retry-After": "1"})], Observer()
    notices = []
    told.notice = notices.append
    start = time.monotonic()
    fetch(download, told)
    assert time.monotonic() - start >= 1
    assert notices == ["The server limits requests. Waiting 1 s, and then going on."]
    server.refusals = [(429, {"Retry-After": "86400"})]
    with pytest.raises(spbench.UsageError, match="429, a limit on requests"):
        fetched(download, force=True)


def test_a_fault_of_tls_or_of_a_proxy_keeps_its_cause(download, server, monkeypatch):
    monkeypatch.setenv("SPBENCH_INPUT_MIRROR", f"https://127.0.0.1:{server.server_port}/m/")
    with pytest.raises(spbench.UsageError, match=r"TLS failed \(\[SSL"):
        fetched(download)
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "none.invalid")
    with pytest.raises(spbench.UsageError, match=r"the proxy failed \(.*501"):
        fetched(download)
