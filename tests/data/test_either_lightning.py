import copy
import importlib
import pickle
import re
from pathlib import Path

import pytest
import torch
import yaml

import syntaxre
from tests.support import DEPRELS, DIM, TASKS, corpus, task

PACKAGES = ["pytorch_lightning", "lightning.pytorch"]
DATA = {
    "relation": syntaxre.RelationDataModule,
    "srl": syntaxre.SRLDataModule,
    "ner": syntaxre.NERDataModule,
}
QUIET = {"accelerator": "cpu", "enable_progress_bar": False, "enable_model_summary": False}


@pytest.mark.parametrize("name", TASKS)
def test_both_trainers_give_the_same_model_with_stock_loggers_and_callbacks(name, tmp_path):
    outcomes = []
    for package in map(importlib.import_module, PACKAGES):
        model, data = task(name), DATA[name](corpus(20), test=corpus(5), batch_size=8)
        stock = package.callbacks
        saver = stock.ModelCheckpoint(monitor="val_f1", mode="max")
        trainer = package.Trainer(
            max_epochs=2,
            logger=package.loggers.CSVLogger(tmp_path),
            callbacks=[
                saver,
                stock.EarlyStopping("val_f1", mode="max"),
                stock.LearningRateMonitor(),
            ],
            accumulate_grad_batches=2,
            gradient_clip_val=1.0,
            **QUIET,
        )
        trainer.fit(model, data)
        [scores] = trainer.test(model, data, verbose=False)
        assert len(trainer.predict(model, data)[0]) == 5
        assert model.reports["val"]["epoch"] in (1, 2)
        assert "val_f1" in Path(trainer.logger.log_dir, "metrics.csv").read_text()
        saved = type(model).load_from_checkpoint(saver.best_model_path, weights_only=True)
        assert saved.labels == model.labels
        outcomes.append((model.state_dict(), scores))
    torch.testing.assert_close(*outcomes, rtol=0, atol=0)


def test_a_task_can_be_pickled_and_copied():
    model = task()
    for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert other.predict(corpus(2)) == model.predict(corpus(2))


class Hinted(syntaxre.RelationTask):
    def __init__(self, encoder: syntaxre.Encoder, labels: list[str], scale: float = 1.0, **options):
        super().__init__(encoder, labels, marking="markers", **options)


class Unhinted(syntaxre.RelationTask):
    def __init__(self, encoder, labels, scale=1.0, **options):
        super().__init__(encoder, labels, marking="markers", **options)


@pytest.mark.parametrize(
    ("cls", "by_path"),
    [
        *((cls, False) for cls in (syntaxre.RelationTask, Hinted, Unhinted)),
        (syntaxre.RelationTask, True),
    ],
)
@pytest.mark.parametrize("package", PACKAGES)
def test_the_stock_cli_fits_resumes_and_tests(
    package, cls, by_path, tmp_path, backbone_folder, monkeypatch
):
    if by_path and package != "pytorch_lightning":
        pytest.skip("the other package does not tell a task that it is in subclass mode")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["main.py"])
    syntaxre.write(corpus(20), "data.jsonl")
    gnn = {"class_path": "syntaxre.AGCN", "init_args": {"dim": DIM, "deprels": DEPRELS}}
    parts = {"backbone": str(backbone_folder), "gnn": gnn}
    encoder = {"class_path": "syntaxre.WordEncoder", "init_args": parts}
    config = {
        "model": {"encoder": encoder, "labels": TASKS["relation"][1], "lr": 0.01, "graph": "full"},
        "data": {"train": "data.jsonl", "val": 0.2, "test": "data.jsonl", "batch_size": 8},
        "trainer": {"max_epochs": 1, **QUIET},
    }
    if by_path:
        config["model"] = {"class_path": "syntaxre.RelationTask", "init_args": config["model"]}
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(config))

    def run(command, *flags):
        cli = importlib.import_module(f"{package}.cli").LightningCLI
        arguments = [command, "--config", "run.yaml", *flags]
        return cli(
            cls, syntaxre.RelationDataModule, args=arguments, subclass_mode_model=by_path
        ).trainer

    first = run("fit")
    path = first.checkpoint_callback.best_model_path
    second = run("fit", "--ckpt_path", path, "--trainer.max_epochs", "2")
    assert second.global_step == 2 * first.global_step == 4
    path = second.checkpoint_callback.best_model_path
    expected = cls.load_from_checkpoint(path).evaluate("data.jsonl")["f1"]
    assert run("test", "--ckpt_path", path).callback_metrics["test_f1"] == pytest.approx(expected)
    second.lightning_module.save_pretrained("model")
    assert "_instantiator" not in Path("model/syntaxre.json").read_text()
    assert cls.from_pretrained("model").processor.graph == "full"


@pytest.mark.parametrize("cls", [syntaxre.RelationTask, Unhinted])
def test_the_manuals_cli_takes_the_labels_from_the_data(
    cls, tmp_path, backbone_folder, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["main.py"])
    page = (Path(__file__).parents[2] / "docs/extending/tasks.md").read_text()
    code, config = re.findall(r"(?s)```\w+\n(.*?)```", page.partition("## Lightning")[2])
    config = config.replace("FacebookAI/roberta-base", str(backbone_folder)).replace("768", "16")
    Path("run.yaml").write_text(config.replace("max_epochs: 5", "max_epochs: 1"))
    syntaxre.write(corpus(20), "parsed.jsonl")
    exec(code, names := {})
    classes, arguments = (cls, syntaxre.RelationDataModule), ["--config=run.yaml"]
    cli = names["CLI"](*classes, args=["fit", *arguments])
    assert (cli.model.encoder.deprels, cli.model.labels) == (DEPRELS, TASKS["relation"][1])
    best = cli.trainer.checkpoint_callback.best_model_path
    names["CLI"](*classes, args=["validate", *arguments, "--ckpt_path", best])
