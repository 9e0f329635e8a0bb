"""A primary comparison, named test sets, other training data, and studies of earlier releases."""

import json
import shutil
from pathlib import Path

import pytest

import syntaxre
from syntaxre import InputError, InputWarning, Study
from syntaxre.cli.main import main
from tests.release import stored
from tests.support import corpus, sentence

RELEASES = Path(stored.__file__).parent


@pytest.fixture
def compare(tmp_path, backbone_folder, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def compare(train=None, **options):
        quick = {"backbone": backbone_folder, "epochs": 1, "seeds": 1, "accelerator": "cpu"}
        quick |= {"test_parsers": [], "control": False}
        return syntaxre.compare("relation", train or corpus(30), "s", **quick | options)

    return compare


def named(prefix, count):
    return [sentence(f"{prefix}{number}") for number in range(count)]


def test_the_primary_arm_cannot_be_chosen_once_there_are_scores(compare):
    def roles(study):
        return {c["arm"]: c["role"] for c in study.results["comparisons"]}

    with pytest.raises(InputError, match=r"got 'plain', so choose among \['agcn\+'\]"):
        compare(primary="plain")
    compare(models=["gcn", "gat"], primary="gcn", max_runs=1)
    compare(models=["gcn", "gat"], primary="gat", max_runs=1)
    assert roles(compare(models=["gcn", "gat"])) == {"gcn": "secondary", "gat": "primary"}
    with pytest.raises(InputError, match="has scores already, and its primary arm is 'gat'"):
        compare(models=["gcn", "gat"], primary="gcn")


def test_the_first_model_stays_primary_when_others_join(compare):
    compare(models=["gcn"])
    assert "gcn against plain (primary)" in compare(models=["gat"]).verdict


def test_a_named_test_set_is_scored_as_it_is_alone(compare):
    tests = {"new": named("Ida", 5), "seen": corpus(30)[:1], "other": corpus(9, seed=1)}
    options = {"epochs": 4, "lr": 0.01, "new_lr": 0.01, "val": 0, "models": "plain"}
    study = compare(test=tests, keep_models=True, **options)
    model = syntaxre.load(study.folder / study.results["arms"][0]["folder"] / "seed-0")
    scores = {name: part["arms"][0]["mean"] for name, part in study.results["test_sets"].items()}
    assert scores == pytest.approx({name: model.evaluate(d)["f1"] for name, d in tests.items()})
    assert len({*scores.values()}) > 1
    assert "In seen, 1 of the 1 test documents have the words of a training" in study.verdict


def test_the_command_line_names_test_sets(tmp_path, backbone_folder, monkeypatch, capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(f"compare ner --train a.jsonl --backbone {backbone_folder} {line}".split())
        return stop.value.code

    def sizes(folder):
        return json.loads(Path(folder, "study.json").read_text())["shared"].get("test_sets")

    monkeypatch.chdir(tmp_path)
    for name, count in {"a": 9, "b": 2, "c": 3, "x=y": 4}.items():
        syntaxre.write(named(name, count), f"{name}.jsonl")
    quick = "--models plain --max-runs 0"
    assert run(f"{quick} --out s --test web=b.jsonl --test 2=c.jsonl --test web=x=y.jsonl") == 0
    assert sizes("s") == {"web": 6, "2": 3}
    Path("t.yaml").write_text("test: {web: [b.jsonl, c.jsonl], news: c.jsonl}")
    assert (run(f"{quick} --out t --config t.yaml"), sizes("t")) == (0, {"web": 5, "news": 3})
    assert (run(f"{quick} --out u --test x=y.jsonl"), sizes("u")) == (0, None)
    assert run(f"{quick} --out v --test web=b.jsonl --test c.jsonl") == 2
    assert "name every test set or none" in capsys.readouterr().err
    assert run(f"{quick} --out s --test web=s/test.jsonl") == 2
    assert "is part of the input" in capsys.readouterr().err


def test_an_arm_trains_on_its_own_data_without_the_validation_documents(compare, monkeypatch):
    trained_on, fit = [], syntaxre.RelationDataModule.train_dataloader

    def watched(data):
        trained_on.append({name: {d.words for d in s} for name, s in data.documents.items()})
        return fit(data)

    monkeypatch.setattr(syntaxre.RelationDataModule, "train_dataloader", watched)
    extra = named("Ida", 6)
    syntaxre.write([*corpus(30), *extra], "more.jsonl")
    options = {"arms": {"more": {"model": "plain", "train": "more.jsonl"}}, "test": named("Eve", 4)}
    [comparison] = compare(**options).results["comparisons"]
    assert [comparison[key] for key in ("arm", "against", "role")] == ["more", "plain", "primary"]
    plain, more = sorted(trained_on, key=lambda splits: len(splits["train"]))
    assert more["val"] == plain["val"] != set()
    assert more["train"] == plain["train"] | {document.words for document in extra}

    syntaxre.write([*corpus(30), *extra[1:]], "more.jsonl")
    with pytest.raises(InputError, match="in the arm 'more': its training data has changed"):
        compare(**options, seeds=2)


def test_an_arms_data_may_not_leak_or_change_what_is_scored(compare):
    arms, test = {"more": {"model": "plain", "train": "more.jsonl"}}, named("Eve", 4)
    syntaxre.write([*corpus(30), *test], "more.jsonl")
    with pytest.raises(InputError, match=r"in the arm 'more': .* holds out for its test"):
        compare(arms=arms)
    with pytest.warns(InputWarning, match="4 of the 4 test documents"):
        study = compare(arms=arms, test=test, max_runs=0)
    assert 'For "more", 4 of the 4 test documents have the words of a training' in study.verdict
    syntaxre.write(named("Ida", 30), "more.jsonl")  # no pair of which is a negative
    with pytest.raises(InputError, match="its training data makes pairs='all'"):
        compare(arms=arms, test=test)
    with pytest.raises(InputError, match="must be files"):
        compare(arms={"more": {"model": "plain", "train": corpus(3)}})


def test_each_seed_draws_a_sample_that_its_arms_share(compare, monkeypatch):
    samples, fit = [], syntaxre.RelationDataModule.train_dataloader

    def watched(data):
        examples = data.examples(data.trainer.lightning_module, "train")
        samples.append([example.document.id for example in examples])
        return fit(data)

    monkeypatch.setattr(syntaxre.RelationDataModule, "train_dataloader", watched)
    with pytest.raises(InputError, match="give sizes or a limit"):
        compare(resample=True)
    study = compare(sizes=[6], resample=True, seeds=2)
    assert samples[0] == samples[1] != samples[2] == samples[3]
    assert "Each seed draws its own sample" in (study.folder / "report.html").read_text()
    with pytest.raises(InputError, match="resample was True"):
        compare(sizes=[6])


def test_a_study_of_format_2_keeps_a_split_that_parts_documents_with_one_id(compare):
    paired = [d.replace(id=str(i // 2)) for i, d in enumerate(named("Ida", 20))]
    options = {"train": paired, "models": "plain"}
    plan = json.loads((path := compare(**options, by_id=False).folder / "study.json").read_text())
    with pytest.raises(InputError, match="is other data"):
        compare(**options)
    del plan["defaults"]["by_id"], plan["primary"]
    path.write_text(json.dumps(plan | {"format": 2}))
    assert compare(**options).results["shared"]["data"] == plan["shared"]["data"]


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASES / "format-2", tmp_path / "samples"))
    return json.loads(Path("study/results.json").read_text())["comparisons"]


def test_a_stored_study_keeps_its_figures_in_a_new_report(earlier):
    Study("study").write_report()
    study = Study("study")
    assert [c["low"] for c in study.results["comparisons"]] == [c["low"] for c in earlier]
    assert "by the test of syntaxre 0.3.0" in study.verdict
    assert "by the test of syntaxre 0.3.0" in Path("study/report.html").read_text()
    next(Path("study/runs").glob("*/seed-2.json")).unlink()
    assert "0.3.0" not in Study("study").verdict


def test_runs_without_a_surface_model_do_not_join_runs_with_one(earlier):
    next(Path("study/runs").glob("*/seed-2.json")).unlink()
    plan = Path("study/study.json").read_text()
    with pytest.raises(InputError, match="its runs have the surface model"):
        stored.study()
    assert Path("study/study.json").read_text() == plan


@pytest.mark.parametrize("only_runs", [False, True])
def test_its_command_analyses_a_stored_study_anew_and_makes_no_run(earlier, only_runs, capsys):
    expected = Study("study", anew=True).results
    for file in Path("study").rglob("*.*") if only_runs else ():
        if not file.name.startswith(("seed-", "study.json")):
            file.unlink()
    stored.study()
    assert "0 of 9 runs to make" in capsys.readouterr().err
    comparisons = Study("study").results["comparisons"]
    assert comparisons == expected["comparisons"]
    assert [c["mean"] for c in comparisons] == pytest.approx([c["mean"] for c in earlier])
    assert (comparisons[0]["role"], comparisons[0]["p"] > 0) == ("primary", True)
    assert comparisons[0]["low"] != earlier[0]["low"]
