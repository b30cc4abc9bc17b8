"""Downloads, against a server on this machine."""

import hashlib
import http.server
import threading
from pathlib import Path

import pandas as pd
import pytest

from restyle.core.errors import UserError
from restyle.data import download, known
from restyle.data.known import BENCHMARKS
from restyle.data.lines import read_lines
from restyle.evaluation import learned, published
from restyle.experiments.opening import task_benchmark

CONTENT = b"a line\n" * 100
BLOB = hashlib.sha1(b"blob 700\0" + CONTENT).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("RESTYLE_DATA", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            content = httpd.files.get(self.path, CONTENT)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:50] if self.path == "/cut" else content)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.url = {}, f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def test_a_good_download_is_kept(server):
    assert download.fetch("set/file", f"{server.url}/whole", download.git_blob(BLOB)).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["hash", "cut", "offline"])
def test_a_bad_download_names_its_cause_and_leaves_nothing(server, tmp_path, fault):
    if fault == "offline":
        server.shutdown()
        server.server_close()
    message = "expected hash" if fault == "hash" else r"Could not download set/file from http.*put it at"
    with pytest.raises(UserError, match=message):
        download.fetch(
            "set/file", f"{server.url}/{fault}", download.git_blob("0" * 40 if fault == "hash" else BLOB)
        )
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_published_system_is_extracted_put_in_test_order_and_checked(server, monkeypatch, tmp_path):
    expected = [texts[0] for texts in task_benchmark("amazon").references]
    entry = {"repository": "a/b", "commit": "c", "files": "0 1", "layout": "column:2", "reordered": 1}
    systems = pd.DataFrame(
        [entry | {"digest": "0"}, entry | {"digest": published.digest(expected)}], ["altered", "human"]
    )
    monkeypatch.setattr(published, "catalogue", lambda _: systems)
    monkeypatch.setattr(download, "GITHUB", server.url)
    for code in "01":
        server.files[f"/a/b/c/{code}"] = "\n".join(
            read_lines(BENCHMARKS / "amazon" / f"reference.{code}")
        ).encode()
    with pytest.raises(UserError, match="expected hash"):
        published.published_outputs("amazon", "altered")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert published.published_outputs("amazon", "human") == [" ".join(text.split()) for text in expected]


def test_every_address_is_in_a_listing_of_its_repository(monkeypatch, tmp_path):
    """The column `seen` says how each path is known: a few are from a repository's code, or from notes."""
    listed = pd.read_csv(Path(__file__).with_name("listings.tsv"), sep="\t")
    asked = set()

    def fetch(_name, url, _check):
        owner, repository, _commit, path = url.removeprefix(f"{download.GITHUB}/").split("/", 3)
        asked.add((f"{owner}/{repository}", path))
        (tmp_path / "file").write_text("a\t1\t\tb\n")
        return tmp_path / "file"

    for module in (download, known):
        monkeypatch.setattr(module, "fetch", fetch)
    monkeypatch.setenv("RESTYLE_DATA", str(tmp_path))
    known.read_splits("shakespeare", ("train", "dev", "test"))
    for task in ("yelp", "amazon"):
        known.read_splits(task, ("train",))
        systems = published.catalogue(task)
        asked |= {(row.repository, file) for row in systems.itertuples() for file in row.files.split()}
    for split in learned.COLA_BLOBS:
        learned.read_cola(split)
    assert asked == set(zip(listed.repository, listed.path, strict=True))
