import io
import json
import re
import shutil
import sys

import pytest

import syntaxre
from examples import aspect_sentiment
from syntaxre import Relation, Span
from tests.support import corpus, review, sentence, task

SEMEVAL = '{}\t"The <e1>{}</e1> {} the <e2>bowl</e2>."\r\n{}\r\nComment:\r\n\r\n'


def lines(out):
    return [json.loads(line) for line in out.splitlines()]


def test_semeval_from_its_files_to_predictions(run, tmp_path, monkeypatch):
    kinds = [("fell into", "Entity-Destination(e1,e2)"), ("outlived", "Other")]
    text = "".join(SEMEVAL.format(i, f"cup{i}", *kinds[i % 2]) for i in range(1, 13))
    (tmp_path / "TRAIN.TXT").write_text(text)
    scores = json.loads(
        run("train relation --train TRAIN.TXT --test TRAIN.TXT --out m --model agcn+ --json")
    )
    assert scores["test"]["metric"] == "semeval-macro-f1"
    assert json.loads(run("evaluate m TRAIN.TXT --json")) == scores["test"]
    assert "Entity-Destination" in run("evaluate m TRAIN.TXT")
    assert syntaxre.load("m").processor.preparation.parser == {
        "name": "en_core_web_sm",
        "version": "3.8.0",
        "used": True,
    }
    assert re.fullmatch(r"(\d+\t\S+\n){12}", run("predict m TRAIN.TXT --to semeval"))

    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO("<e1>Mía</e1> sat on <e2>it</e2>.\n".encode()))
    )
    [record] = lines(run("predict m"))
    assert [(e["start_char"], e["end_char"]) for e in record["entities"]] == [(0, 3), (11, 13)]
    assert record["relations"][0].keys() == {"head", "tail", "label", "score"}


@pytest.mark.parametrize(
    ("task", "model", "key"), [("srl", "late", "frames"), ("ner", "joint", "entities")]
)
def test_tagging_tasks(run, task, model, key):
    def spans(records):
        rows = (r["frames"][0] if key == "frames" else r for r in records)
        own = (row.get("arguments" if key == "frames" else key, ()) for row in rows)
        return {(i, s["start"], s["end"], s["label"]) for i, row in enumerate(own) for s in row}

    line = f"train {task} --train data.jsonl --out m --model {model} --batch-size 4 --new-lr 5e-3"
    assert "val " in run(f"{line} --epochs 2")
    records = lines(run("predict m data.jsonl"))
    found, gold = (spans(each) for each in (records, lines(run("convert data.jsonl"))))
    assert found & gold
    f1 = 200 * len(found & gold) / (len(found) + len(gold))
    assert json.loads(run("evaluate m data.jsonl --json"))["f1"] == pytest.approx(f1)
    assert [record["id"] for record in records] == [str(i) for i in range(20)]
    assert '"score"' in json.dumps([record.get(key) for record in records])


def test_flags_win_over_the_config_file(run, tmp_path):
    (tmp_path / "a.yaml").write_text(
        "train: data.jsonl\nval: 0.2\nepochs: 1\nlr: 1e-4\nnum-layers: 3\nmarking: mask\n"
        "model: agcn\ntype_pairs: seen\nset: {attention: false, warmup: 0.5}\n"
    )
    run("train relation --config a.yaml --out m --num-layers 1 --set warmup=1e-1")
    task = syntaxre.load("m")
    assert (task.hparams.lr, task.hparams.warmup) == (1e-4, 0.1)
    assert (task.hparams.entity_types, task.processor.type_pairs) == (
        ["ORG", "PER"],
        {("PER", "ORG")},
    )
    assert (len(task.encoder.gnn.layers), task.encoder.gnn.attention) == (1, False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train relation --train nothing.jsonl --out m", "nothing.jsonl"),
        ("train relations --train data.jsonl --out m", "choose one of relation"),
        ("train relation --train data.jsonl --out m --model bert", "choose one of plain"),
        ("train ner --train data.jsonl --out m --graph full", "option of relation"),
        ("train ner --train data.jsonl --out m --set depth=3", "no option depth"),
        ("train ner --train data.jsonl --out m --set lr=3", "use --lr"),
        ("train ner --train data.jsonl --out m --val 1.5", "below 1"),
        ("train ner --train data.jsonl --out data.jsonl/m", "cannot write here"),
        ("train ner --train data.jsonl --out m --precision 7", "Precision"),
        ("train ner --config data.jsonl", "data.jsonl:2: is not valid YAML"),
        (
            "train ner --train data.jsonl --out m --model agcn --set attention=flase",
            "true or false",
        ),
        ("train ner --train data.jsonl --out m --set warmup=10%", "a number"),
        ("train ner --train data.jsonl --out m --set max_pieces=1e2", "a whole number"),
        ("train ner --train data.jsonl --out m --parser random", "ask to reparse"),
        ("train ner --train data.jsonl --out m --lr 1e30 --batch-size 4", "diverged in epoch 1"),
        ("predict m data.jsonl", "not a folder"),
        ("evaluate . data.jsonl", "not a model folder"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(run, line, message):
    assert message in run(line, status=2)


def test_a_model_is_not_overwritten_unasked(run):
    line = "train ner --train data.jsonl --out m --epochs 1 --model plain"
    first = run(line)
    assert "holds a model already" in run(line, status=2)
    assert run(f"{line} --overwrite") == run(f"{line} --resume") == first


def test_convert_parses_only_when_asked(run, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\n<e1>Mia</e1> runs <e2>Zorbo</e2>.,leads\n")
    assert "heads" not in lines(run("convert a.csv"))[0]
    assert lines(run("convert a.csv --parser en_core_web_sm"))[0]["heads"] == [1, None, 1, 1]


def test_check_counts_and_lists_every_fault(run, tmp_path):
    across = sentence(
        relations=[Relation(0, 1, "[b]leads")], heads=None, deprels=None, sentence_starts=[0, 2]
    )
    twice = sentence(entities=[Span(0, 1, "per"), Span(3, 4, "ORG")])
    syntaxre.write([sentence(), across, twice], "a.jsonl")
    good = (tmp_path / "a.jsonl").read_text()
    (tmp_path / "a.jsonl").write_text(good + '{"words": ["a"], "heads": [0]}\n{"words": [\n')

    report = syntaxre.check("a.jsonl")
    assert [re.match(r"a.jsonl:(\d)", fault["where"])[1] for fault in report["faults"]] == [
        "4",
        "5",
        "3",
    ]
    assert report["labels"]["relations"] == {"leads": 2, "[b]leads": 1}
    assert report["candidates"]["reachable"] == pytest.approx(200 / 3)
    assert report["lengths"]["sentence"] == {"median": 2, "p95": 4, "max": 4}
    assert syntaxre.check("a.jsonl", sentence_gap=1)["candidates"]["reachable"] == 100
    assert report["candidates"]["count"] == 2
    assert syntaxre.check("a.jsonl", type_pairs="all")["candidates"]["count"] == 4
    assert "[b]leads" in run("check a.jsonl", status=2)
    assert json.loads(run("check data.jsonl --json"))["counts"]["documents"] == 20


def test_the_demo_learns(run):
    out = run("demo --out m")
    assert float(re.search(r"held-out sentences, micro-f1: f1 ([\d.]+)", out)[1]) > 60
    assert "poured" in out.partition("path in its tree")[2]
    assert "With random trees" in out
    assert re.search(r"storm +causes +blackout", out)
    assert len({*re.findall(r"[01]\.\d\d", out.rpartition("head ")[2])}) > 1
    assert (
        syntaxre.load("m")
        .predict("We put the <e1>keys</e1> into a <e2>drawer</e2>.")[0]
        .relations[0]
        .label
        == "moved_into"
    )


def test_a_parser_its_soft_edges_and_jackknifing(run, backbone_folder):
    assert "uas" in run("train parsing --train data.jsonl --out p --epochs 1")
    assert "soft_heads" in lines(run("predict p data.jsonl --soft-heads 2"))[0]
    assert "soft_heads" in lines(run("convert data.jsonl --parser p --reparse --soft-heads 2"))[0]
    line = f"jackknife data.jsonl --folds 2 --epochs 1 --soft-heads 2 --backbone {backbone_folder}"
    first = run(f"{line} --out folds")
    assert [(r["id"], len(r["frames"]), "soft_heads" in r) for r in lines(first)] == [
        (str(i), 1, True) for i in range(20)
    ]
    assert run(f"{line} --out folds") == first
    refusal = run(f"{line} --out folds --folds 3", status=2)
    assert "started on other data; resume with the same settings" in refusal
    assert run(f"{line} --out folds --folds 3 --overwrite") != first


def test_a_control_serves_as_a_parser(run):
    assert lines(run("convert data.jsonl --parser chain --reparse"))[0]["heads"][:3] == [None, 0, 1]


def test_a_model_trained_on_reparsed_trees_is_scored_on_such(run):
    line = "train srl --train data.jsonl --test data.jsonl --out m --model agcn+ --json"
    scores = json.loads(run(f"{line} --parser chain --reparse --set layer_dropout=0.25"))
    found = json.loads(run("evaluate m data.jsonl --find-predicates --json"))
    bare = {"end_to_end_f1": found["f1"], "predicate_f1": found["predicate_f1"]}
    assert json.loads(run("evaluate m data.jsonl --json")) | bare == scores["test"]
    assert syntaxre.load("m").encoder.gnn.dropout.p == 0.25
    for flag, root in [("", 0), ("--no-reparse", corpus(1)[0].heads.index(None))]:
        assert lines(run(f"predict m data.jsonl {flag}"))[0]["heads"][root] is None


def test_resuming_a_finished_run_scores_the_test_file_given(run):
    line = "train ner --train data.jsonl --out m --epochs 1 --val 0 --json"
    run(f"{line} --test data.jsonl")
    syntaxre.write(corpus(3), "other.jsonl")
    labels = json.loads(run(f"{line} --test other.jsonl --resume"))["test"]["labels"]
    assert labels["PER"]["gold"] == 3


def test_compare_takes_its_arms_from_flags_and_yaml(run, tmp_path, backbone_folder):
    (tmp_path / "study.yaml").write_text(
        f"task: relation\ntrain: data.jsonl\ntest: 0.3\nout: s\nbackbone: {backbone_folder}\n"
        "epochs: 1\nseeds: 1\nmodels: [gcn]\ndepths: [1, 3]\ncontrol-for: [deep=ish]\n"
        "arms:\n  deep=ish: {model: agcn, num-layers: 3, new_lr: 1e-3}\n"
    )
    results = json.loads(run("compare --config study.yaml --vary marking=none --json"))
    assert [arm["name"] for arm in results["arms"]] == [
        *("plain, new_lr=0.001", "plain, marking=none", "deep=ish"),
        *("gcn, num_layers=1, marking=none", "gcn, num_layers=3, marking=none"),
        "agcn, num_layers=3, new_lr=0.001, random trees",
    ]
    out = run("compare --config study.yaml --seeds 4, --max-runs 1")
    assert out.startswith("Cannot tell")
    assert re.search(r"Arm +Seeds +Val F1 +Test F1 +Parameters +Epoch \(s\)", out)
    assert json.loads((tmp_path / "s/study.json").read_text())["seeds"] == [0, 4]
    assert "NAME=A,B" in run("compare --config study.yaml --vary lr", 2)
    assert "an arm is NAME=" in run("compare --config study.yaml --arm gcn", 2)


def test_a_config_means_what_it_spells(run, tmp_path, backbone_folder):
    def compare(lines, status):
        common = f"task: ner\ntrain: data.jsonl\nout: s\nbackbone: {backbone_folder}\n"
        (tmp_path / "study.yaml").write_text(common + lines)
        return run("compare --config study.yaml --max-runs 0 --no-control", status)

    compare("seeds: [7]\narms: {no: &a {model: gcn}, 1.10: {<<: *a, num-layers: 1}}", 0)
    plan = json.loads((tmp_path / "s/study.json").read_text())
    assert (plan["seeds"], [arm["name"] for arm in plan["arms"]]) == ([7], ["plain", "no", "1.10"])
    twice = compare("arms:\n  a: {model: gcn}\n  a: {model: gat}", 2)
    assert "study.yaml:7: is not valid YAML ('a' occurs twice)" in twice
    assert "write 'models'" in compare("model: gcn", 2)


def test_show_writes_a_page_and_svg_files(run, tmp_path):
    run("train srl --train data.jsonl --out m --epochs 1")
    run("show m data.jsonl --out page.html --svg pictures --max-documents 3")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<svg") == len([*(tmp_path / "pictures").iterdir()]) == 3
    assert (tmp_path / "pictures/3.svg").read_text().strip() in page
    assert "must end in .html" in run("show m data.jsonl --out data.jsonl", 2)


def test_show_names_the_pictures_of_an_earlier_call(run, tmp_path):
    run("train srl --train data.jsonl --out m --epochs 1")
    show = "show m data.jsonl --svg pictures --max-documents"
    assert "from before" not in run(f"{show} 3", stderr=True)
    assert "3.svg and those after it are left from before" in run(f"{show} 2", stderr=True)
    assert (tmp_path / "pictures/3.svg").exists()


def test_a_task_of_ones_own_in_the_working_folder(run, tmp_path, monkeypatch, backbone_folder):
    monkeypatch.setattr("sys.path", [*sys.path])
    shutil.copy(aspect_sentiment.__file__, tmp_path / "reviewing.py")
    syntaxre.write(map(review, corpus(20)), "data.jsonl")
    (tmp_path / "new.txt").write_text("Mia runs <e1>Zorbo</e1>.\n")
    own = "reviewing:AspectTask"
    line = f"train {own} --train data.jsonl --test data.jsonl --out m --epochs 1 --graph local"
    scores = json.loads(run(f"{line} --json"))
    assert json.loads(run(f"evaluate m data.jsonl --task {own} --json")) == scores["test"]
    assert lines(run(f"predict m new.txt --task {own}"))[0]["meta"].keys() == {"label", "score"}
    assert "--task MODULE:AspectTask" in run("predict m new.txt", status=2)
    assert "unknown task" in run("train reviewing:np --train data.jsonl --out n", status=2)
    study = f"--out s --seeds 1 --epochs 1 --no-control --backbone {backbone_folder} --json"
    assert len(json.loads(run(f"compare {own} --train data.jsonl {study}"))["arms"]) == 2


@pytest.mark.parametrize("tool", ["label-studio", "doccano", "prodigy", "brat"])
def test_predictions_go_to_a_tool_and_train_again(run, tmp_path, tool):
    task("relation", "plain", labels=["leads", "owns"], pairs="listed").save_pretrained("m")
    marked = [f"😀 <e1>Zoë</e1> has {i} <e2>firms</e2>." for i in range(6)]
    given = [syntaxre.Document.from_marked(text, meta={"n": 1}) for text in marked]
    syntaxre.write(given, "new.jsonl")
    assert run(f"predict m new.jsonl --to {tool} --out corrected") == ""
    expected = syntaxre.load("m").predict(given)
    assert [(d.text, d.meta, d.relations[0].label) for d in syntaxre.read("corrected")] == [
        (d.text, d.meta, d.relations[0].label) for d in expected
    ]
    run("train relation --train corrected --out better --model plain --epochs 1 --val 0")
    assert expected[0].relations[0].label in syntaxre.load("better").labels


def test_out_takes_its_format_from_its_name_and_spares_the_input(run, tmp_path):
    task("ner", "plain").save_pretrained("m")
    run("predict m data.jsonl --out found.csv")
    assert (tmp_path / "found.csv").read_text("utf-8-sig").startswith("id,text,")
    assert "part of the input" in run("predict m data.jsonl --out ./data.jsonl", 2)
    assert "part of the input" in run("evaluate m data.jsonl --errors data.jsonl", 2)
    assert "no such file" in run("predict m nope.txt --out data.jsonl", 2)
    assert len(syntaxre.read("data.jsonl")) == 20
    assert "--to csv" in run("predict m data.jsonl --to triples", 2)
    assert "--resume needs --out" in run("predict m data.jsonl --out found.csv --resume", 2)


def test_the_flags_of_extraction(run, tmp_path):
    run("train extraction --train data.jsonl --out m --context 20 --threshold auto")
    model = syntaxre.load("m")
    assert (model.processor.context, "threshold" in model.reports["val"]) == (20, True)
    task("relation", "plain", pairs="all").save_pretrained("r")
    task("ner", "plain").save_pretrained("n")
    few, many = (
        json.loads(run(f"evaluate r data.jsonl --entities n --threshold {t} --errors e.csv --json"))
        for t in (0.999999, 0.000001)
    )
    counts = [sum(row["predicted"] for row in r["labels"].values()) for r in (few, many)]
    assert counts[0] == 0 < counts[1]
    assert (tmp_path / "e.csv").read_text().count("false alarm") >= counts[1] / 2


@pytest.mark.parametrize(("negative", "rows"), [("unrelated", 0), ("NA", 20)])
def test_triples_are_the_models_own_facts(run, negative, rows):
    labels = ["unrelated", "Other", "NA"]
    model = task("relation", "plain", labels=labels, negative=negative)
    model.classifier.bias.data[labels.index("Other" if rows else negative)] = 99
    model.save_pretrained("m")
    assert len(run("predict m data.jsonl --to triples").splitlines()) == 1 + rows
