"""Downloads from a loopback server, into a cold cache."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from uuid import uuid4

import datasets
import pytest
from support.servers import serving
from support.upstream import jsonl, write_zip

from nkt_hf.data.catalog import download
from nkt_hf.data.catalog.builder import Edition, RowsBuilder
from nkt_hf.data.catalog.registry import build
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.errors import DownloadError

CONTENT = jsonl({"id": n, "claim": "A.", "evidence": "B.", "label": "true"} for n in range(50)).encode()
WHOLE = 200, {}, CONTENT
DROPPED = 200, {"Content-Length": len(CONTENT)}, CONTENT[:100]


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Gives the `replies` in turn, and then the last one for ever."""
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path)
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def answer(method, path, headers, body):
        answer.asked.append(path)
        time.sleep(0.02)
        return answer.replies.pop(0) if len(answer.replies) > 1 else answer.replies[0]

    answer.asked = []
    with serving(answer) as answer.url:
        yield answer


def load(server, file=None):
    file = file or SourceFile.at(server.url, "rows.jsonl", hashlib.sha256(CONTENT).hexdigest())

    class Builder(RowsBuilder):
        FOLDER = HOMEPAGE = LICENCE = CITATION = "served"
        BUILDER_CONFIGS = (Edition(uuid4().hex, files={"train": {"rows": file}, "test": {"rows": SourceFile("none")}}),)

        def rows(self, split, files):
            return files["rows"].records()

    return build(Builder(splits=["train"]), "train")


@pytest.mark.parametrize(
    "first", [(302, {"Location": "/moved"}, b""), DROPPED, (503, {}, b"busy")], ids=["redirect", "dropped", "busy"]
)
def test_a_download_gets_through_and_is_then_cached(server, first):
    server.replies = [first, WHOLE]
    assert len(load(server)) == len(load(server)) == 50
    assert len(server.asked) == 2


@pytest.mark.parametrize(
    ("reply", "message", "attempts"),
    [
        ((200, {}, b"\n<!DOCTYPE html><title>Quota exceeded</title>"), "an HTML page", 1),
        ((200, {}, CONTENT[:200]), "does not match the known hash", 3),
        ((200, {}, CONTENT.replace(b"A.", b"Z.")), "does not match the known hash", 3),
        ((404, {}, b""), "404", 3),
        (DROPPED, "IncompleteRead", 3),
    ],
    ids=["html", "cut", "wrong hash", "gone", "always dropped"],
)
def test_a_bad_download_is_refused_by_name_and_poisons_no_cache(server, tmp_path, reply, message, attempts):
    server.replies = [reply]
    with pytest.raises(DownloadError, match=f"rows.jsonl from {server.url}.*{message}.*DIR/served/rows.jsonl"):
        load(server)
    assert len(server.asked) == attempts
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".lock"] == []
    server.replies = [WHOLE]
    assert len(load(server)) == 50


def test_an_archive_with_no_hash_must_still_be_whole(server, tmp_path):
    write_zip(tmp_path / "a.zip", {"inner/rows.jsonl": CONTENT})
    archive = (tmp_path / "a.zip").read_bytes()
    file = SourceFile("rows.jsonl", download.Download("a.zip", f"{server.url}/a.zip", None))
    server.replies = [(200, {}, archive[:-30]), (200, {}, archive)]
    with pytest.raises(DownloadError, match="cut short"):
        load(server, file)
    assert len(load(server, file)) == 50


def test_two_loads_at_once_share_one_download(server):
    server.replies = [WHOLE]
    file = download.Download("rows.jsonl", f"{server.url}/rows.jsonl", hashlib.sha256(CONTENT).hexdigest())
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: download.fetch(file, "x").read_bytes(), range(2))) == [CONTENT] * 2
    assert len(server.asked) == 1


def test_a_download_logs_its_progress_and_others_can_read_it(server, tmp_path, monkeypatch, caplog, capfd):
    server.replies = [WHOLE]
    monkeypatch.setattr("nkt_hf.progress.SECONDS_BETWEEN_LINES", 0)
    caplog.set_level("INFO", "nkt_hf")
    path = download.fetch(download.Download("rows.jsonl", f"{server.url}/rows.jsonl", None), "x")
    assert caplog.messages[-1] == f"rows.jsonl: {len(CONTENT):,} of {len(CONTENT):,} bytes."
    assert "Downloading" not in capfd.readouterr().err
    (plain := tmp_path / "plain").touch()
    assert path.stat().st_mode == plain.stat().st_mode


def test_a_file_that_is_in_the_cache_is_used_offline(server, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    (folder := tmp_path / "nkt_hf/downloads" / hashlib.sha256(CONTENT).hexdigest()[:16]).mkdir(parents=True)
    (folder / "rows.jsonl").write_bytes(CONTENT)
    assert (len(load(server)), server.asked) == (50, [])


def test_offline_mode_asks_no_server(server, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match="offline mode"):
        load(server)
    assert server.asked == []
