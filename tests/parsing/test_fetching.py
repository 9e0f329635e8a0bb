import io
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import spacy

from syntaxre import InputError
from syntaxre.parsing import SpacyParser, fetching

NAME = "xx_dep_news_sm"
VERSION = f"{spacy.util.get_minor_version(spacy.about.__version__)}.0"
MODEL = f"{NAME}-{VERSION}"
WHEEL = f"/{MODEL}/{MODEL}-py3-none-any.whl"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder, buffer = tmp_path_factory.mktemp("model"), io.BytesIO()
    spacy.blank("xx").to_disk(folder)
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.rglob("*"):
            archive.write(file, f"{NAME}/{MODEL}/{file.relative_to(folder)}")
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def server(wheel, tmp_path, monkeypatch):
    """A stand-in for spaCy's releases, with an empty cache and no conda client."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200 if server.body else 404)
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.body = [], wheel
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(fetching, "RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def conda(tmp_path):
    if sys.platform == "win32":
        pytest.skip("the stand-in for conda is a shell script")

    def install(script):
        (tmp_path / "conda").write_text(f"#!/bin/sh\nPATH=/bin:/usr/bin\necho noise\n{script}\n")
        (tmp_path / "conda").chmod(0o755)

    return install


def kept(tmp_path):
    return [path.name for path in (tmp_path / "cache/spacy").iterdir() if path.suffix != ".lock"]


def test_a_release_is_fetched_once_into_the_cache(server, tmp_path, capfd):
    for _ in range(2):
        assert SpacyParser(NAME)("a b")[0].words == ("a", "b")
    assert server.asked == [WHEEL]
    assert kept(tmp_path) == [MODEL]
    assert not spacy.util.is_package(NAME)
    assert capfd.readouterr().out == ""


def test_concurrent_fetches_download_once(server):
    with ThreadPoolExecutor(4) as pool:
        [folder] = set(pool.map(fetching.fetch_model, [NAME] * 4, [VERSION] * 4))
    assert (folder / "config.cfg").is_file()
    assert server.asked == [WHEEL]


def test_what_a_killed_fetch_left_is_cleared(tmp_path):
    (tmp_path / f"cache/spacy/{MODEL}.partial/{MODEL}").mkdir(parents=True)
    assert (fetching.fetch_model(NAME, VERSION) / "meta.json").is_file()
    assert kept(tmp_path) == [MODEL]


def test_conda_comes_first(server, conda, capfd):
    conda(f'mkdir -p "$9/{MODEL}" && echo "$@" > "$9/{MODEL}/config.cfg"')
    arguments = (fetching.fetch_model(NAME, VERSION) / "config.cfg").read_text().split()
    assert {"--no-deps", "conda-forge", f"spacy-model-{NAME}={VERSION}"} <= set(arguments)
    assert server.asked == []
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("script", ["exit 1", "exit 0"])
def test_the_release_stands_in_for_conda(server, conda, script):
    conda(script)
    assert (fetching.fetch_model(NAME, VERSION) / "meta.json").is_file()
    assert server.asked == [WHEEL]


@pytest.mark.parametrize("fault", ["missing", "cut short", "garbled", "offline"])
def test_a_failed_fetch_gives_the_commands_and_keeps_nothing(server, wheel, tmp_path, fault):
    garbled = wheel[:200] + b"\xff" * 2000 + wheel[2200:]
    server.body = {"cut short": wheel[:-100], "garbled": garbled}.get(fault, b"")
    if fault == "offline":
        server.shutdown()
        server.server_close()
    with pytest.raises(InputError, match=f"(?s)python -m spacy download {NAME}.*conda install"):
        SpacyParser(NAME)("a b")
    assert kept(tmp_path) == []


def test_an_unusable_cache_folder(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="set SYNTAXRE_CACHE"):
        SpacyParser(NAME)("a b")


def test_a_damaged_model_is_named():
    (fetching.fetch_model(NAME, VERSION) / "config.cfg").unlink()
    with pytest.raises(InputError, match=f"delete .*{MODEL}"):
        SpacyParser(NAME)("a b")


def test_only_official_names_are_fetched(server):
    with pytest.raises(InputError, match="cannot load"):
        SpacyParser("en_my_own_model")("a b")
    assert server.asked == []
