import pytest
import torch
from transformers import AutoConfig, AutoModel, T5Config, T5EncoderModel

import syntaxre
from syntaxre import InputError
from syntaxre.tasks.fitting.checks import freeze_unused
from tests.support import DIM, backbone, corpus, tokenizer

SIZE = len(tokenizer())
BACKBONES = {
    "squeezebert": lambda: backbone("squeezebert", embedding_size=DIM),
    "xlnet": lambda: AutoModel.from_config(
        AutoConfig.for_model("xlnet", vocab_size=SIZE, d_model=DIM, n_layer=1, n_head=2, d_inner=8)
    ),
    "t5": lambda: T5EncoderModel(T5Config(vocab_size=SIZE, d_model=DIM, d_ff=8, num_layers=1)),
    "longformer": lambda: backbone("longformer", attention_window=8),
    "luke": lambda: backbone("luke", entity_vocab_size=4, entity_emb_size=8),
}


@pytest.mark.parametrize("family", BACKBONES)
def test_it_trains_reloads_and_leaves_no_weight_idle_under_ddp(family, tmp_path):
    options = {"tokenizer": tokenizer(), "accelerator": "cpu", "epochs": 1, "val": None}
    task = syntaxre.train("ner", corpus(4), tmp_path, backbone=BACKBONES[family](), **options)
    batch = task.collate(corpus(2))
    torch.testing.assert_close(syntaxre.load(tmp_path)(batch), task(batch))

    task.zero_grad()
    freeze_unused(task.encoder.backbone, task.step_loss(batch, 0))
    task.loss(task(batch), batch).backward()
    assert [n for n, p in task.named_parameters() if p.requires_grad and p.grad is None] == []
    assert task.encoder.backbone.get_input_embeddings().weight.requires_grad


def test_one_that_needs_more_than_text_is_refused_before_training(tmp_path):
    needs_a_language = backbone("xmod", languages=["a", "b"], default_language=None)
    with pytest.raises(InputError, match="xmod backbone does not run"):
        syntaxre.train("ner", corpus(4), tmp_path, backbone=needs_a_language, tokenizer=tokenizer())
