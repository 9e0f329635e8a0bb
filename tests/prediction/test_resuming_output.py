import json
import subprocess
import sys

import pytest

import syntaxre
from syntaxre import InputError
from syntaxre.prediction import resuming
from tests import support
from tests.support import corpus

DOCUMENTS = corpus(20)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "_WORDS_A_MARK", 20)

    def write(documents=DOCUMENTS, dies_at=None, resume=True, **settings):
        def predict(some):
            for document in some:
                if document.id == dies_at:
                    raise InterruptedError
                if int(document.id) % 7:  # as if the others were skipped faults
                    yield document

        return resuming.write_resumably(predict, documents, tmp_path / "p", settings, resume=resume)

    return write


@pytest.mark.parametrize("dies_at", range(20))
def test_no_duplicate_and_no_gap_wherever_it_dies(write, tmp_path, dies_at):
    with pytest.raises(InterruptedError):
        write(dies_at=str(dies_at), resume=False)
    with (tmp_path / "p").open("a") as file:
        file.write('{"id": "half a li')
    assert dies_at - 4 < write() <= dies_at
    assert syntaxre.read(tmp_path / "p") == [d for d in DOCUMENTS if int(d.id) % 7]
    assert [path.name for path in tmp_path.iterdir()] == ["p"]


def test_another_job_is_not_mixed_in(write, tmp_path):
    with pytest.raises(InterruptedError):
        write(dies_at="15", model="a")
    with pytest.raises(InputError, match="another model"):
        write(model="b")
    with pytest.raises(InputError, match="other input"):
        write(DOCUMENTS[1:], model="a")
    (tmp_path / "p").write_text("")
    with pytest.raises(InputError, match="lost lines"):
        write(model="a")


def test_the_command_goes_on_after_a_kill(tmp_path):
    support.task("ner", "plain").save_pretrained(tmp_path / "m")
    syntaxre.write(DOCUMENTS, tmp_path / "in.jsonl")
    code = """
import os, signal, sys
from syntaxre.cli.main import main
from syntaxre.prediction import resuming
from syntaxre.processing.tagging import NERProcessor

def annotate(self, document, answers, annotate=NERProcessor.annotate):
    if document.id == "13" and "--resume" not in sys.argv:
        os.kill(os.getpid(), signal.SIGKILL)
    return annotate(self, document, answers)

NERProcessor.annotate, resuming._WORDS_A_MARK = annotate, 20
main()
"""
    command = [sys.executable, "-c", code, "predict", "m", "in.jsonl", "--out", "out.jsonl"]
    assert subprocess.run(command, cwd=tmp_path).returncode == -9
    again = subprocess.run([*command, "--resume"], cwd=tmp_path, capture_output=True, text=True)
    assert "documents were answered before" in again.stderr
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == [d.id for d in DOCUMENTS]


def test_a_file_of_the_users_is_never_taken_for_the_progress(write, tmp_path):
    (tmp_path / "p.progress").write_text("my notes")
    with pytest.raises(InputError, match="would be replaced"):
        write(resume=False)
    assert (tmp_path / "p.progress").read_text() == "my notes"
