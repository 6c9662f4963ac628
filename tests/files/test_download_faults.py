"""Downloads that go wrong, from a server on the loopback interface."""

import hashlib
import http.server
import queue
import signal
import socket
import subprocess
import sys
import threading

import pytest

from factkit import FactkitError
from factkit.files.downloads import Download, fetch

BODY = bytes(range(256)) * 400
CHECKSUM = hashlib.sha256(BODY).hexdigest()
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

# A command that fetches, with the error handling of every other.
CHILD = """
import resource, signal, sys, time
import click
from factkit.cli.common import Command
from factkit.files.downloads import Download, fetch

def announce_waiting(seconds):
    time.sleep = sleep
    print("waiting", flush=True)

sleep, time.sleep = time.sleep, announce_waiting
signal.signal(signal.SIGINT, signal.default_int_handler)
url, checksum, size = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_FSIZE, (int(size), int(size)))
click.command(cls=Command)(lambda: print(fetch(Download(url, checksum))))([])
"""


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves BODY, with the next of the server's `faults`."""

    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.server.requests += 1
        if fault == "absent":
            self.send_error(404)
            return
        if self.server.starts is not None:
            self.send_range(fault)
            return
        self.send_response(200)
        if fault != "break with no length":
            self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        half = len(BODY) // 2
        self.wfile.write(BODY[:half])
        if fault == "stall":
            self.server.stalled.put(True)
            self.server.go_on.wait(60)
        if fault in (None, "stall", "alter"):
            self.wfile.write(BODY[half:][:: -1 if fault == "alter" else 1])

    def send_range(self, fault):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Accept-Ranges", "bytes")
        self.send_header("Content-Length", str(len(BODY) - start))
        self.end_headers()
        self.wfile.write(
            BODY[start:][: 32768 if fault == "break" else None][:: -1 if fault == "alter" else 1]
        )

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.requests, server.starts = [], 0, None
        server.stalled, server.go_on = queue.Queue(), threading.Event()
        server.handle_error = lambda *args: None  # Killed clients break the pipe.
        server.download = Download(f"http://127.0.0.1:{server.server_port}/data.zip", CHECKSUM)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.go_on.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    """Lists the files in an empty download cache of the test's own."""
    monkeypatch.setenv("FACTKIT_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda: [path.name for path in (tmp_path / "downloads").glob("*/**/*") if path.is_file()]


def start(download, file_size=10**9):
    command = [sys.executable, "-B", "-c", CHILD, download.url, download.sha256, str(file_size)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(child):
    _, errors = child.communicate(timeout=60)
    assert "Traceback" not in errors
    return child.returncode, errors


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("break", "IncompleteRead"), ("break with no length", "SHA256"), ("alter", "SHA256"), ("absent", "404")],
)
def test_a_broken_download_is_named_and_not_kept(server, kept, fault, cause):
    server.faults.append(fault)
    with pytest.raises(FactkitError, match=f"cannot download {server.download.url}.*{cause}"):
        fetch(server.download)
    assert kept() == []
    assert fetch(server.download).read_bytes() == BODY


@posix_only
def test_a_refused_connection_gives_a_short_message():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # Bound, so that nobody else can be listening there.
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/data.zip"
        code, errors = finish(start(Download(url, CHECKSUM)))
    assert code == 2 and f"cannot download {url}" in errors and "ConnectionPool" not in errors


@posix_only
def test_a_full_disk_keeps_nothing(server, kept):
    code, errors = finish(start(server.download, file_size=1000))
    assert code == 2 and "File too large" in errors
    assert kept() == []


@posix_only
def test_ctrl_c_keeps_nothing(server, kept):
    server.faults.append("stall")
    child = start(server.download)
    server.stalled.get(timeout=60)
    child.send_signal(signal.SIGINT)
    assert finish(child)[0] == 130
    assert kept() == []


@posix_only
def test_what_a_killed_download_left_is_cleared(server, kept):
    server.faults.append("stall")
    child = start(server.download)
    server.stalled.get(timeout=60)
    child.kill()
    finish(child)
    assert len(kept()) == 1 and kept() != ["data.zip"]
    assert fetch(server.download).read_bytes() == BODY
    assert kept() == ["data.zip"]


@posix_only
def test_two_processes_download_once(server, kept):
    server.faults.append("stall")
    first = start(server.download)
    server.stalled.get(timeout=60)
    second = start(server.download)
    assert second.stdout.readline() == "waiting\n"
    server.go_on.set()
    status, said = finish(second)
    assert (finish(first)[0], status) == (0, 0) and "Downloading" not in said
    assert fetch(server.download).read_bytes() == BODY
    assert (server.requests, kept()) == (1, ["data.zip"])


@pytest.mark.parametrize("ending", ["", "a/..", "..\\..\\data.zip"])
def test_any_address_gives_a_file_inside_the_cache(server, tmp_path, ending):
    path = fetch(Download(server.download.url.replace("data.zip", ending), CHECKSUM))
    assert path.resolve().parent.parent == (tmp_path / "downloads").resolve()
    assert "\\" not in path.name and path.read_bytes() == BODY


def test_a_download_goes_on_where_it_broke(server, kept):
    server.starts, server.faults = [], ["break", "break", "absent"]
    with pytest.raises(FactkitError, match="goes on where it broke"):
        fetch(server.download)
    assert fetch(server.download).read_bytes() == BODY
    assert (server.starts, kept()) == ([0, 32768, 65536], ["data.zip"])


def test_pieces_that_do_not_fit_together_are_not_kept(server, kept):
    server.starts, server.faults = [], ["break", "alter"]
    with pytest.raises(FactkitError, match="SHA256"):
        fetch(server.download)
    assert kept() == [] and fetch(server.download).read_bytes() == BODY
