import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file

from syntaxre import AGCN, Document, InputError, WordEncoder, build_encoder
from tests.support import DEPRELS, DIM, backbone, encoder, sentence, tokenizer


@pytest.fixture
def folder(backbone_folder, tmp_path):
    return shutil.copytree(backbone_folder, tmp_path / "backbone")


def test_a_half_precision_backbone_loads_in_full_precision_and_training_mode(folder):
    backbone().half().save_pretrained(folder)
    model = WordEncoder(folder)
    assert {parameter.dtype for parameter in model.parameters()} == {torch.float32}
    assert all(module.training for module in model.modules())


@pytest.mark.parametrize(
    ("pattern", "message"), [("*.safetensors", "cannot load"), ("token*", "no tokenizer")]
)
def test_a_folder_with_a_part_missing_is_refused(folder, pattern, message):
    for path in folder.glob(pattern):
        path.unlink()
    with pytest.raises(InputError, match=message):
        WordEncoder(folder)


def test_missing_weights_never_start_at_random(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {k: v for k, v in weights.items() if "layer.1" not in k}, folder / "model.safetensors"
    )
    with pytest.raises(InputError, match="lacks 16 of its weights"):
        WordEncoder(folder)


@pytest.mark.parametrize(("family", "limit"), [("bert", 130), ("roberta", 128), ("mpnet", 128)])
def test_the_longest_input_runs_and_a_longer_one_is_refused(family, limit):
    model = encoder("plain", family)
    assert model(model.collate([Document(["the"] * (limit - 2))])).pieces.shape[1] == limit
    with pytest.raises(InputError, match="windows"):
        model.collate([Document(["the"] * (limit - 1))])


def test_invisible_words_have_states():
    model = encoder("plain")
    words = model(model.collate([Document(["Mia", "\u200b", "runs", "\u00ad", "Zorbo"])])).words
    assert words.any(2).tolist() == [[True] * 5]


def test_markers_differ_from_one_another_and_from_text():
    model = encoder("plain")
    ids = model.add_markers(["<e1>", "</e1>"])
    assert model.add_markers(["</e1>"]) == ids[1:]
    assert torch.cosine_similarity(*model.markers, dim=0) < 0.9
    assert set(ids).isdisjoint(model.aligner.pieces("<e1>"))


def test_a_layer_that_does_not_suit_is_refused():
    with pytest.raises(InputError, match=f"one of {DIM}"):
        WordEncoder(backbone(), AGCN(768), tokenizer=tokenizer())
    with pytest.raises(InputError, match=r"data\.deprels"):
        WordEncoder(backbone(), AGCN(DIM, 50), tokenizer=tokenizer()).collate([sentence()])


@pytest.mark.parametrize("name", ["plain", "agcn", "late", "joint"])
def test_lora_trains_adapters_and_the_layer_only(name):
    wrapped = get_peft_model(
        backbone(), LoraConfig(target_modules=["key", "value"], init_lora_weights=False)
    )
    options = {"zero_init": False} if name == "joint" else {}
    model = build_encoder(name, wrapped, DEPRELS, tokenizer=tokenizer(), **options)
    batch = model.collate([sentence()])
    model(batch).words.sin().sum().backward()
    for key, parameter in model.named_parameters():
        assert (parameter.grad is not None) == ("lora" in key or not key.startswith("backbone")), (
            key
        )

    before = model.eval()(batch).words
    model.backbone = model.backbone.merge_and_unload()
    torch.testing.assert_close(model(batch).words, before, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["agcn", "late", "joint"])
def test_compiled_encoders_agree(name):
    torch.compiler.reset()
    model = encoder(name).eval()
    batch = model.collate([sentence(), sentence(padding=2)])
    torch.testing.assert_close(torch.compile(model, backend="eager")(batch), model(batch))
