"""Downloads from a server on this machine that fails as real ones do."""

import hashlib
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from morphkit import MorphkitError, assets
from morphkit.assets import Download

DATA = np.random.default_rng(0).bytes(1_000_000)
FILE = Download("owner/repo/commit/model.onnx", hashlib.sha256(DATA).hexdigest())
CUT = 2**17


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers["Range"]
        server.asked.append((self.path, wanted))
        step = server.script.pop(0) if server.script else "whole"
        if isinstance(step, tuple):
            self.send_response(step[0])
            if step[1:]:
                self.send_header("Retry-After", step[1])
            return self.end_headers()
        start = int(wanted[6:-1]) if wanted and server.resumes else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(DATA) - start)
        self.end_headers()
        self.wfile.write(DATA[start : start + CUT if step == "cut" else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.asked, server.pauses, server.resumes = [], [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MORPHKIT_MIRROR", server.url)
        monkeypatch.setenv("MORPHKIT_DOWNLOADS", str(tmp_path))
        monkeypatch.setattr(assets, "time", SimpleNamespace(sleep=server.pauses.append))
        yield server
        server.shutdown()


def test_a_busy_server_is_given_the_time_that_it_asks_for(server):
    server.script = [(503,), (429, "7"), (500, "soon"), (429, formatdate(time.time() + 60, usegmt=True))]
    assert FILE.fetch().read_bytes() == DATA
    assert server.pauses == [0.5, 7, 2, pytest.approx(55, abs=5)]


def test_a_cut_download_goes_on_from_its_last_byte(server):
    server.script = ["cut"] * 7
    assert FILE.fetch().read_bytes() == DATA
    assert [wanted for _, wanted in server.asked] == [None, *(f"bytes={CUT * cuts}-" for cuts in range(1, 8))]


def test_a_server_that_cannot_resume_sends_the_file_again(server):
    server.script, server.resumes = ["cut", "cut"], False
    assert FILE.fetch().read_bytes() == DATA


@pytest.mark.parametrize(
    ("script", "cause", "tries"),
    [
        ([(404,)], "HTTP 404", 1),
        ([(503,)] * 9, "HTTP 503", 5),
        ([(429, "3600")], "HTTP 429.*in 60 minutes", 1),
        (["cut"] * 9, "IncompleteRead", 5),
    ],
)
def test_a_lasting_failure_is_named_and_leaves_nothing(server, tmp_path, script, cause, tries):
    server.script, server.resumes = list(script), False
    with pytest.raises(MorphkitError, match=cause):
        FILE.fetch()
    assert len(server.asked) == tries and not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_refused_connection_is_named(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(MorphkitError, match=r"\(Connection refused\)"):
        FILE.fetch()


def test_without_a_mirror_a_file_on_hugging_face_comes_from_there(server, monkeypatch):
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.delenv("MORPHKIT_MIRROR")
    download = Download(FILE.path, FILE.sha256, hub="makers/model")
    assert download.url.startswith(server.url)
    assert download.fetch().read_bytes() == DATA
    assert server.asked == [("/makers/model/resolve/main/model.onnx", None)]
