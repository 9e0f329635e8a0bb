"""Reports on runs that are written by hand, so that every figure is known."""

import html
import re
import shutil

import pytest
from scipy import stats

from syntaxre import Relation, Study
from syntaxre.study.plan.arms import plan_arms
from syntaxre.study.plan.folder import Plan, StudyFolder
from tests import browser
from tests.support import sentence

SCRIPT = "<script>document.title='x'</script>"
ARM = r"_a&b 50% $x^2$ <b>|*\e*"
HEBREW = "שלום"
# 40 near pairs, which all get right, and 40 far ones, of which the plain model misses 30.
DOCUMENTS = [
    sentence(f"{SCRIPT}{i}", firm=HEBREW, padding=8 * (i >= 40), relations=[Relation(0, 1, SCRIPT)])
    for i in range(80)
]


def found(wrong):
    rows = {SCRIPT: [], "<i>owns</i>": []}
    for i in range(80):
        rows["<i>owns</i>" if i in wrong else SCRIPT].append([i, 0, 1])
    return rows


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = StudyFolder(tmp_path_factory.mktemp("study"))
    arms = plan_arms([], {}, {ARM: {"model": "gcn", "parser": "p"}}, baseline=True, control=True)
    sizes = {"train": 1, "val": 1, "test": 80}
    shared = {"task": "relation", "trees": SCRIPT, "documents": sizes}
    folder.join(Plan(shared, {}, arms, [0, 1, 2], [], "relations"))
    folder.write_documents(folder.path / "test.jsonl", DOCUMENTS)
    folder.write_json(folder.path / "gold.json", {SCRIPT: found(())[SCRIPT]})
    for arm in arms:
        for seed in range(3):
            wrong = {79, seed} if arm.name == ARM else {*range(40, 70), seed}
            record = {"seed": seed, "metric": "micro-f1", "f1": 100 - len(wrong) * 1.25}
            record["val"] = {"f1": 70 + seed}
            record |= {"parameters": 5, "graph": "global", "epochs": 2, "device": "cpu"}
            record |= {"train_seconds": 8 + seed, "test_seconds": 1, "seconds": 9}
            record |= {"trees": "t", "probes": {}, "found": found(wrong)}
            if arm.tree_source:
                record["attached"] = [2] * 40 + [12] * 40
            folder.write_json(folder.run_file(arm, seed), record)
    study = Study(folder.path)
    study.write_report()
    return study


def test_the_verdict_and_the_table(study):
    assert study.verdict.startswith(f'Syntax helps: "{ARM}" beats both')
    first = study.results["comparisons"][0]
    assert (first["against"], first["fixed"], first["broken"]) == ("plain", 30, 1)
    assert first["low"] < first["mean"] == pytest.approx(36.25)
    assert study.table[2][:4] == [ARM, "3", "71.00 ± 1.00", "97.50 ± 0.00"]
    assert study.table[2][-3:] == ["5", "4.0", "640"]


def test_a_noisy_control_leaves_the_primary_interval_alone(study, tmp_path):
    folder = StudyFolder(shutil.copytree(study.folder, tmp_path / "copy"))
    control = folder.arms()[2]
    for seed, record in folder.runs(control).items():
        noisy = {"found": found(range(30 * seed)), "f1": 100 - 37.5 * seed}
        folder.write_json(folder.run_file(control, seed), record | noisy)
    primary, _, against_control = Study(folder.path).results["comparisons"]
    assert primary == study.results["comparisons"][0]
    assert against_control["verdict"] == "no detectable difference"


def test_runs_that_share_their_seeds_sample_are_paired(study, tmp_path):
    folder = StudyFolder(shutil.copytree(study.folder, tmp_path / "copy"))
    for arm in folder.arms():  # a seed's sample costs all arms the same further answers
        for seed, record in folder.runs(arm).items():
            wrong = {*range(20 * seed), *(range(40, 70) if arm.name != ARM else ())}
            folder.write_json(folder.run_file(arm, seed), record | {"found": found(wrong)})
    assert Study(folder.path).results["comparisons"][0]["verdict"] == "no detectable difference"
    plan = folder.plan()
    plan["shared"]["resample"] = True
    folder.write_json(folder.path / "study.json", plan)
    assert Study(folder.path).results["comparisons"][0]["verdict"] == "helps"


def test_each_named_test_set_has_its_scores_and_its_interval(study, tmp_path):
    folder = StudyFolder(shutil.copytree(study.folder, tmp_path / "copy"))
    plan = folder.plan()
    plan["shared"]["test_sets"] = {"near": 40, SCRIPT: 40}
    folder.write_json(folder.path / "study.json", plan)
    named = Study(folder.path)
    assert named.results["comparisons"] == study.results["comparisons"]
    near, far = named.results["test_sets"].values()
    assert [arm["mean"] for arm in near["arms"]] == pytest.approx([97.5, 97.5, 97.5])
    assert [arm["mean"] for arm in far["arms"]] == pytest.approx([25, 97.5, 25])
    assert near["comparisons"][0]["verdict"] == "no detectable difference"
    leads = [100] * 30 + [0] * 9 + [-100]
    expected = stats.ttest_1samp(leads, 0).confidence_interval(1 - 0.05 / 2)
    assert [far["comparisons"][0][end] for end in ("low", "high")] == pytest.approx(expected)
    assert f"{ARM} against plain on {SCRIPT}: helps (+72.50 F1" in named.verdict
    assert named.table[-2][::3][:2] == [f"{ARM} on {SCRIPT}", "97.50 ± 0.00"]
    assert SCRIPT not in named.write_report().read_text()


def test_a_thin_last_bin_joins_its_neighbour(study, monkeypatch):
    monkeypatch.setattr("syntaxre.study.analysis.breakdowns._LEAST_ITEMS", 41)
    [both] = Study(study.folder).results["extent"]["distance"]["bins"]
    assert (both["name"], both["gold"]) == ("0+", 80)


def test_false_positives_count_where_there_is_no_gold(study, tmp_path):
    folder = StudyFolder(shutil.copytree(study.folder, tmp_path / "copy"))
    folder.write_json(folder.path / "gold.json", {SCRIPT: found(range(40, 80))[SCRIPT]})
    [only] = Study(folder.path).results["extent"]["distance"]["bins"]
    assert only["f1"]["plain"]["mean"] == pytest.approx(200 * 39 / (80 + 40))


def test_an_arm_called_gold_does_not_hide_the_answer(study, tmp_path):
    folder = StudyFolder(shutil.copytree(study.folder, tmp_path / "copy"))
    plan = folder.plan()
    plan["arms"][1]["name"] = "gold"
    folder.write_json(folder.path / "study.json", plan)
    broken = Study(folder.path).write_report().read_text().partition(">Broken<")[2]
    assert f">Answer: {html.escape(SCRIPT)}<" in broken
    assert f">gold: {html.escape('<i>owns</i>')}<" in broken


def test_the_gain_is_put_where_it_lies(study):
    near, far = study.results["extent"]["distance"]["bins"]
    assert [(b["name"], b["gold"]) for b in (near, far)] == [("0-4", 40), ("5+", 40)]
    assert [b["lead"][ARM]["mean"] for b in (near, far)] == pytest.approx([0, 72.5])
    assert [(b["name"], b["gold"]) for b in study.results["extent"]["path"]["bins"]] == [("0+", 80)]
    [(name, own)] = study.results["attachment"].items()
    leads = {part["name"]: part["lead"]["mean"] for part in own["bins"]}
    assert (name, leads) == (ARM, pytest.approx({"0-59": 0, "60-100": 72.5}))
    assert own["correlation"] == pytest.approx(0.7, abs=0.03)
    [confusion] = study.results["confusions"]
    assert (confusion["gold"], confusion["predicted"]) == (SCRIPT, "<i>owns</i>")
    assert [*confusion["arms"].values()] == [31, 2, 31]


def test_users_text_stays_text_in_markdown_and_latex(study):
    row = (study.folder / "table.md").read_text().splitlines()[3]
    cell = row.split("|")[1].strip()
    assert html.unescape(cell) == ARM
    assert not re.search(r"[_*$<\\]", cell)
    assert (
        r"\_a\&b 50\% \$x\textasciicircum{}2\$ \textless{}b\textgreater{}\textbar{}{*}"
        r"\textbackslash{}e{*} & 3 & 71.00 $\pm$ 1.00 & 97.50 $\pm$ 0.00 &"
    ) in (study.folder / "table.tex").read_text()


def test_the_page_stands_alone_and_shows_users_text_as_text(study, tmp_path):
    page = browser.inspect((study.folder / "report.html").read_text(), tmp_path)
    assert page["title"] == "Does syntax help?"
    assert not {"script", "b", "i"} & {*page["tags"]}
    assert page["links"] == ["data:,"]
    assert (page["overlaps"], page["outside"]) == ([], [])
    assert page["text"].strip().startswith("Does syntax help?\nSyntax helps")
    assert {ARM, HEBREW, f"{SCRIPT}40", "Fixed", "Broken"} <= page["lefts"].keys()
