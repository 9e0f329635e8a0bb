import pytest

import syntaxre
from syntaxre.cli.main import main
from tests.support import corpus


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, backbone_folder):
    def run(line, status=0, stderr=False):
        if line.startswith("train"):
            line += f" --backbone {backbone_folder} --accelerator cpu"
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return out + err if status or stderr else out

    monkeypatch.chdir(tmp_path)
    syntaxre.write(corpus(20), "data.jsonl")
    return run
