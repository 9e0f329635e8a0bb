import random
from contextlib import suppress

import pytest
import torch
from safetensors.torch import load_file

import syntaxre
from syntaxre import InputError, NERTask, Treebank
from tests import support
from tests.release.stored import Interrupt
from tests.support import corpus


@pytest.mark.parametrize("model", ["plain", "agcn", "late", "joint"])
def test_its_loss_is_a_parsers_and_reaches_the_backbone_alone(model):
    treebank = Treebank(corpus(4), 0.5)
    task = support.task("ner", model, auxiliaries=[treebank])
    for weights in treebank.parameters():
        torch.nn.init.normal_(weights, std=0.1)
    batch = task.collate(corpus(2))
    loss = treebank(task.encoder, batch, random.Random(0))

    encoder = support.encoder("plain", pooling=task.encoder.pooling)
    parser = syntaxre.ParsingTask(encoder, support.DEPRELS).eval()
    parser.scorer = treebank.scorer
    trees = parser.collate(corpus(4))
    torch.testing.assert_close(loss, parser.loss(parser(trees), trees))
    torch.testing.assert_close(task.step_loss(batch, 0), task.loss(task(batch), batch) + loss / 2)

    loss.backward()
    taught = {n.split(".")[1] for n, p in task.named_parameters() if p.grad is not None}
    assert taught == {"backbone", "0"}


def test_it_resumes_exactly_and_is_left_out_of_the_model(tmp_path, backbone_folder):
    def train(out, weight=1.0, **options):
        options |= {"backbone": backbone_folder, "accelerator": "cpu", "model": "plain"}
        options["auxiliaries"] = [Treebank(corpus(9, seed=1), weight, batch_size=2)]
        return syntaxre.train("ner", corpus(9), tmp_path / out, epochs=2, **options)

    train("whole")
    with suppress(InterruptedError):
        train("cut", callbacks=[Interrupt()])
    assert not NERTask.load_from_checkpoint(tmp_path / "cut/last.ckpt").auxiliaries
    with pytest.raises(InputError, match="started with auxiliaries="):
        train("cut", weight=2.0, resume=True)
    train("cut", resume=True)

    whole, cut = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "cut"))
    torch.testing.assert_close(cut, whole, rtol=0, atol=0)
    assert whole.keys() == syntaxre.load(tmp_path / "cut").state_dict().keys()
