"""No command destroys what it reads, widens who may read, or names the user's folders."""

import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

import syntaxre
from syntaxre import InputError
from syntaxre.cli.main import app
from syntaxre.files import claiming_output
from syntaxre.formats.writers import brat
from syntaxre.prediction import resuming
from syntaxre.processing.relation import RelationProcessor
from tests import support
from tests.support import corpus

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def inputs(run, backbone_folder):
    support.task("relation", "plain").save_pretrained("m")
    support.task("ner", "plain").save_pretrained("tagger")
    shutil.copy(Path(__file__).parents[1] / "formats/samples/trees.conllu", ".")
    syntaxre.write(corpus(2), "brat", "brat")
    shutil.copytree(backbone_folder, "bb")
    for name in ("hard.jsonl", "hard.html"):
        os.link("data.jsonl", name)
    Path("soft.jsonl").symlink_to("data.jsonl")


@pytest.mark.parametrize(
    "line",
    [
        "predict m data.jsonl --out hard.jsonl",
        "predict m data.jsonl --out soft.jsonl --skip-faults",
        "predict m data.jsonl --out m/syntaxre.json",
        "predict m data.jsonl --entities tagger --out tagger/model.safetensors",
        "evaluate m data.jsonl --errors m/model.safetensors",
        "evaluate m data.jsonl --errors hard.jsonl",
        "convert brat/0.ann --out brat/0.txt",
        "convert brat --out brat/all.jsonl",
        "convert data.jsonl --trees trees.conllu --out trees.conllu",
        "show data.jsonl --out hard.html",
    ],
)
def test_an_output_that_is_an_input_is_refused(run, inputs, line):
    before = contents()
    assert "is part of the input" in run(line, 2)
    assert contents() == before


def test_nor_may_it_be_standard_input_or_be_reached_by_standard_output(run, inputs, monkeypatch):
    before = contents()
    with monkeypatch.context() as patch, Path("data.jsonl").open() as source:
        patch.setattr(sys, "stdin", source)
        assert "standard input" in run("predict m --out data.jsonl --skip-faults", 2)
    with monkeypatch.context() as patch, Path("data.jsonl").open("a") as target:
        patch.setattr(sys, "stdout", target)
        assert "is part of the input" in run("convert data.jsonl", 2)
    assert contents() == before


def test_python_has_the_same_guard(inputs):
    before, model = contents(), syntaxre.load("m")
    for call in (
        lambda: syntaxre.train("ner", "data.jsonl", "bb", backbone="bb", overwrite=True),
        lambda: model.evaluate("data.jsonl", errors="m/model.safetensors"),
        lambda: model.evaluate("data.jsonl", errors="hard.jsonl"),
        lambda: syntaxre.write(syntaxre.stream("data.jsonl"), "hard.jsonl"),
        lambda: model.save_pretrained("bb", overwrite=True),
    ):
        with pytest.raises(InputError, match=r"is part of the input|holds a backbone"):
            call()
    assert contents() == before


def test_a_private_file_stays_private(run, inputs):
    for line, name in [
        ("convert data.jsonl --out o.jsonl", "o.jsonl"),
        ("predict m data.jsonl --out o.jsonl", "o.jsonl"),
        ("evaluate m data.jsonl --errors o.csv", "o.csv"),
        ("train ner --train data.jsonl --out tagger --overwrite --epochs 9", "tagger/README.md"),
    ]:
        (path := Path(name)).write_text("")
        path.chmod(0o600)
        run(line)
        assert (stat.S_IMODE(path.stat().st_mode), bool(path.read_bytes())) == (0o600, True)


def test_a_file_that_another_job_writes_is_left_to_it(run, inputs):
    with claiming_output(Path("o.jsonl")):
        for line in ("convert data.jsonl --out", "evaluate m data.jsonl --errors"):
            assert "another run is writing it" in run(f"{line} o.jsonl", 2)
    assert not Path("o.jsonl").exists()


def test_a_kill_leaves_no_half_of_a_brat_folder(run, monkeypatch):
    def dying(documents, report, files=brat.files):
        yield next(files(documents, report))
        os._exit(9)

    if not (child := os.fork()):
        monkeypatch.setattr(brat, "files", dying)
        syntaxre.write(corpus(3), "out", "brat")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    assert not Path("out").exists()
    run("convert data.jsonl --to brat --out out")
    assert sorted(path.name for path in Path().iterdir()) == ["data.jsonl", "out"]
    assert len(syntaxre.read("out")) == 20


def test_a_new_model_leaves_nothing_of_an_old_export(run, inputs):
    for name in ("model.onnx", "model.onnx.data"):
        Path("m", name).write_text("old")
    run("train ner --train data.jsonl --out m --overwrite --epochs 9")
    assert not [*Path("m").glob("model.onnx*")]


@pytest.mark.parametrize("change", ["threshold", "tagger", "output"])
def test_resuming_never_mixes_two_jobs(run, inputs, monkeypatch, change):
    def dying(self, document, answers, annotate=RelationProcessor.annotate):
        if document.id == "13":
            raise InterruptedError
        return annotate(self, document, answers)

    line = "predict m data.jsonl --entities tagger --out o.jsonl"
    monkeypatch.setattr(resuming, "_WORDS_A_MARK", 20)
    with monkeypatch.context() as patch:
        patch.setattr(RelationProcessor, "annotate", dying)
        with pytest.raises(InterruptedError):
            app(line.split(), standalone_mode=False)
    if change == "tagger":
        support.task("ner", "plain", "electra").save_pretrained("tagger", overwrite=True)
    elif change == "output":
        syntaxre.write(corpus(200, seed=1), "o.jsonl")
    before = Path("o.jsonl").read_bytes()
    flag = " --threshold 0.9" * (change == "threshold")
    assert "another" in run(f"{line} --resume{flag}", 2)
    assert Path("o.jsonl").read_bytes() == before


def test_what_is_shared_names_no_folder_of_this_machine(run, inputs, tmp_path, monkeypatch):
    data, options = tmp_path / "data.jsonl", {"backbone": tmp_path / "bb", "epochs": 1}
    support.task("parsing", "plain").save_pretrained(parser := tmp_path / "parser")
    syntaxre.train("ner", data, "a", model="gcn", parser=str(parser), test=data, **options)
    run("export a --out e")
    monkeypatch.chdir("brat")
    syntaxre.compare("ner", data, "../s", models=["plain"], seeds=1, **options)
    monkeypatch.chdir(tmp_path)
    reports = {path: data for path, data in contents("s").items() if path.stem != "study"}
    for path, content in (contents("a") | contents("e") | reports).items():
        assert os.fsencode(tmp_path.parent) not in content, path

    answer = syntaxre.load("a").predict("Mia runs Zorbo")
    Path("elsewhere").mkdir()
    for name in ("a", "parser"):
        shutil.move(name, Path("elsewhere", name).absolute())
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "another cache"))
    assert syntaxre.load("elsewhere/a").predict("Mia runs Zorbo") == answer


def test_ids_point_at_the_input_after_a_skipped_record(run, inputs):
    pair = '{"text": "<e1>%s</e1> runs <e2>Zorbo</e2>", "label": "leads"}'
    Path("in.jsonl").write_text("\n".join([pair % "Mia", "{", pair % "Ode"]))
    run("convert in.jsonl --to triples --skip-faults --out t.csv")
    rows = Path("t.csv").read_text().splitlines()[1:]
    assert [row.split(",")[:2] for row in rows] == [['"1"', '"Mia"'], ['"3"', '"Ode"']]
