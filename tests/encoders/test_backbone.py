import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSeq2SeqLM, AutoModelForTokenClassification

from syntaxre import AGCN, Document, InputError, NERTask, WordEncoder, build_encoder, load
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


@pytest.mark.parametrize("name", ["plain", "joint"])
def test_a_peft_model_with_a_head_gives_word_states(name):
    stock = AutoModelForTokenClassification.from_config(backbone().config)
    wrapped = get_peft_model(stock, LoraConfig(task_type="TOKEN_CLS", init_lora_weights=False))
    model = build_encoder(name, wrapped, tokenizer=tokenizer()).eval()
    batch = model.collate([sentence()])
    whole = wrapped.eval()(batch["input_ids"], output_hidden_states=True)
    assert whole.logits.shape[2] == 2
    torch.testing.assert_close(model(batch).pieces, whole.hidden_states[-1])
    model.backbone = model.backbone.merge_and_unload()
    assert type(model.backbone) is type(stock.bert)


@pytest.mark.parametrize("targets", [["value"], "all-linear"])
@pytest.mark.parametrize("name", ["agcn", "late", "joint"])
def test_peft_around_a_whole_encoder_is_refused_at_the_first_step(name, targets):
    model = get_peft_model(encoder(name), LoraConfig(target_modules=targets))
    with pytest.raises(InputError, match="get_peft_model on the backbone alone"):
        model(model.collate([sentence()]))


def test_t5_serves_by_its_encoder(tmp_path):
    whole = AutoModelForSeq2SeqLM.from_config(backbone("t5", d_ff=DIM).config).eval()
    whole.save_pretrained(tmp_path)
    for given, name in [(whole, "late"), (tmp_path, "plain"), (tmp_path, "joint")]:
        model = build_encoder(name, given, tokenizer=tokenizer()).eval()
        batch = model.collate([sentence()])
        found = model.run_backbone(model.embed(batch), batch)
        torch.testing.assert_close(found, whole.encoder(batch["input_ids"])[0])
        NERTask(model, ["PER"]).save_pretrained(tmp_path / name)
        torch.testing.assert_close(load(tmp_path / name).encoder(batch), model(batch))
    assert whole.config.is_encoder_decoder


@pytest.mark.parametrize("family", ["bert", "modernbert", "gpt2"])
def test_a_mask_or_a_bias_joins_the_backbones_own(family):
    model = encoder("plain", family).eval()

    def states(documents, **options):
        batch = model.collate(documents)
        size = batch["input_ids"].shape[1]
        seen = (torch.arange(size) != 1).expand(len(documents), size, size)  # all but the name
        options = {name: make(seen) for name, make in options.items()}
        return model.run_backbone(model.embed(batch), batch, **options)[0, 2:7]

    one, other = (Document([name, *["very"] * 9]) for name in ("a", "b"))
    assert not torch.allclose(states([one]), states([other]))
    masked = states([one], mask=lambda seen: seen)
    torch.testing.assert_close(states([other], mask=lambda seen: seen[:, None].long()), masked)
    padded = [other, sentence(padding=12)]
    torch.testing.assert_close(states(padded, bias=lambda seen: seen.float().log()), masked)
    torch.testing.assert_close(states([one], mask=torch.ones_like), states([one]))


def test_a_mask_is_never_ignored():
    model = encoder("plain", "deberta-v2")
    batch = model.collate([Document(["the"])])
    with pytest.raises(InputError, match="deberta-v2 backbone takes no mask"):
        model.run_backbone(model.embed(batch), batch, mask=torch.ones(1, 3, 3))


@pytest.mark.parametrize("name", ["agcn", "late", "joint"])
def test_an_encoder_compiles_to_one_graph(name):
    torch.compiler.reset()
    model = encoder(name).eval()
    batch = model.collate([sentence(), sentence(padding=2)])
    compiled = torch.compile(model, backend="eager", fullgraph=True)
    torch.testing.assert_close(compiled(batch), model(batch))
