"""`fuse`, on stock models with their own heads."""

import copy
import pickle
from itertools import product

import pytest
import torch
import transformers
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModel, AutoModelForCausalLM, Trainer, TrainingArguments

from syntaxre import GCN, GraphCollator, InputError, SyntaxGNN, build_encoder, fuse
from tests.support import DEPRELS, DIM, backbone, corpus, sentence, tokenizer

HEADS = {  # and PEFT's name for the task
    "SequenceClassification": "SEQ_CLS",
    "TokenClassification": "TOKEN_CLS",
    "QuestionAnswering": "QUESTION_ANS",
    "MultipleChoice": "SEQ_CLS",
    "MaskedLM": None,
}
HOWS = ["joint", "late"]
DOCUMENTS = [sentence(), sentence("Ravi", "owns", padding=3)]
REPARSED = [d.replace(heads=[*range(1, len(d.words)), None]) for d in DOCUMENTS]
COLLATOR = GraphCollator(tokenizer(), DEPRELS)
OURS = "graph", "word_ids", "word_mask", "piece_counts"


def auto(head):
    return getattr(transformers, f"AutoModelFor{head}") if head else AutoModel


def stock(head="SequenceClassification", family="bert", **settings):
    torch.manual_seed(0)
    return auto(head).from_config(backbone(family, **settings).config).eval()


def layer():
    return SyntaxGNN(DIM, DEPRELS, num_layers=1)


def row(head, document):
    if head == "MultipleChoice":
        return COLLATOR.encode(document, DOCUMENTS) | {"label": 1}
    if head in ("TokenClassification", "MaskedLM"):
        return COLLATOR.encode(document, word_labels=[len(word) % 2 for word in document.words])
    if head == "QuestionAnswering":
        return COLLATOR.encode(document, document) | {"start_positions": 1, "end_positions": 2}
    return COLLATOR.encode(document) | {"label": int("runs" in document.words)}


def batch_of(head="SequenceClassification", documents=DOCUMENTS):
    return COLLATOR([row(head, document) for document in documents])


def without_trees(batch):
    return {name: value for name, value in batch.items() if name not in OURS}


@torch.no_grad()
def logits(model, batch):
    output = model.eval()(**batch)
    return output.start_logits if "start_logits" in output else output.logits


def step(model, batch):
    optimizer = torch.optim.SGD(model.parameters(), 0.5)
    model.train()(**batch).loss.backward()
    optimizer.step()


def lora(task="SEQ_CLS", **options):
    return LoraConfig(task_type=task, target_modules="all-linear", **options)


def trainer(model, rows, folder, **settings):
    settings |= {"use_cpu": True, "report_to": [], "disable_tqdm": True, "learning_rate": 5e-3}
    return Trainer(model, TrainingArguments(folder, **settings), COLLATOR, rows)


@pytest.mark.parametrize("adapted", [False, True], ids=["whole", "lora"])
@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
@pytest.mark.parametrize(("head", "how"), [*product(HEADS, HOWS)])
def test_it_starts_as_it_was_learns_trees_and_reloads(head, how, family, adapted, tmp_path):
    batch, model = batch_of(head), stock(head, family)
    before = logits(model, without_trees(batch))
    assert fuse(model, layer(), how) is model
    if adapted:
        targets = ["Wqkv"] if family == "modernbert" else ["query", "value"]
        config = LoraConfig(
            task_type=HEADS[head], target_modules=targets, modules_to_save=["fusion"]
        )
        model = get_peft_model(model, config)
    assert torch.equal(logits(model, batch), before)

    step(model, batch)
    trained = logits(model, batch)
    assert not torch.allclose(logits(model, batch_of(head, REPARSED)), trained, 0, 1e-6)

    model.save_pretrained(tmp_path)
    if adapted:
        base = stock(head, family)
        torch.manual_seed(1)
        loaded = PeftModel.from_pretrained(fuse(base, layer(), how), tmp_path)
    else:
        loaded = fuse(auto(head).from_pretrained(tmp_path))
    torch.testing.assert_close(logits(loaded, batch), trained)


@pytest.mark.parametrize(
    ("head", "family", "how"),
    [
        ("SequenceClassification", "deberta-v2", "late"),  # its head passes no keyword on
        ("SequenceClassification", "albert", "late"),
        ("MultipleChoice", "distilbert", "joint"),
        ("MaskedLM", "electra", "joint"),
        *product(["SequenceClassification"], ["gpt2", "llama"], HOWS),
        *product(["TokenClassification"], ["t5"], HOWS),
    ],
)
def test_other_families(head, family, how):
    sizes = {"d_ff": DIM, "d_kv": 4} if family == "t5" else {}
    batch, model = batch_of(head), stock(head, family, **sizes)
    before = logits(model, without_trees(batch))
    torch.testing.assert_close(logits(fuse(model, layer(), how), batch), before)
    step(model, batch)
    trained = logits(model, batch)
    assert not torch.allclose(logits(model, batch_of(head, REPARSED)), trained, 0, 1e-6)
    alone = logits(model, batch_of(head, DOCUMENTS[:1]))
    torch.testing.assert_close(alone, trained[:1, : alone.shape[1]], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("how", HOWS)
def test_a_model_without_a_head_gives_the_states_of_our_encoder(how):
    model = fuse(stock(None), layer(), how)
    encoder = build_encoder(how, stock(None), DEPRELS, tokenizer=tokenizer(), zero_init=True)
    for weights in model.fusion.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    for name, part in model.fusion.named_children():
        setattr(encoder, name, copy.deepcopy(part))
    for projection in getattr(encoder, "projections", ()):
        projection.weight.data *= 10
    batch = COLLATOR(DOCUMENTS)
    words = batch["word_ids"] >= 0
    found = model(batch.pop("input_ids"), **batch).last_hidden_state
    torch.testing.assert_close(found[words], encoder.eval()(COLLATOR(DOCUMENTS)).pieces[words])


@pytest.mark.parametrize(("how", "adapted"), [*product(HOWS, [False, True])])
def test_checkpointing_under_trainer_leaves_the_weights_as_they_would_be(how, adapted, tmp_path):
    rows = Dataset.from_list([row("MultipleChoice", d) | {"note": "unused"} for d in corpus(8)])

    def trained(**settings):
        model = fuse(stock("MultipleChoice"), layer(), how)
        if adapted:
            model = get_peft_model(model, lora(modules_to_save=["fusion"]))
        trainer(model, rows, tmp_path, max_steps=3, save_strategy="no", **settings).train()
        return {k: v for k, v in model.state_dict().items() if "fusion" in k}

    torch.testing.assert_close(trained(gradient_checkpointing=True), trained())


def test_a_trainers_checkpoint_and_a_sharded_folder_reload(tmp_path):
    model, batch = fuse(stock(), layer(), "late"), batch_of()
    rows = [row(None, document) for document in corpus(8)]
    training = trainer(model, rows, tmp_path, max_steps=2, bf16=True)
    training.train()
    assert training.predict(rows).predictions.shape == (8, 2)
    training.accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    model.save_pretrained(tmp_path / "shards", max_shard_size="20KB")
    for name in ("checkpoint-2", "shards"):
        loaded = fuse(auto("SequenceClassification").from_pretrained(tmp_path / name), layer())
        torch.testing.assert_close(logits(loaded, batch), logits(model, batch))


@pytest.mark.parametrize("how", HOWS)
def test_copies_and_merged_adapters_stay_fused(how):
    model = get_peft_model(fuse(stock(), layer(), how), lora(modules_to_save=["fusion"]))
    step(model, batch := batch_of())
    expected, merged = logits(model, batch), model.merge_and_unload()
    for twin in (merged, copy.deepcopy(merged), pickle.loads(pickle.dumps(merged))):
        torch.testing.assert_close(logits(twin, batch), expected, atol=1e-4, rtol=1e-4)
    step(merged, batch)


@pytest.mark.parametrize("targets", [["query"], "all-linear"])
def test_peft_may_not_leave_the_layer_out(targets):
    config = LoraConfig(task_type="SEQ_CLS", target_modules=targets)
    with pytest.raises(InputError, match=r'add modules_to_save=\["fusion"\]'):
        step(get_peft_model(fuse(stock(), layer()), config), batch_of())
    with pytest.raises(InputError, match="call fuse first"):
        fuse(get_peft_model(stock(), config), layer())


def test_a_call_without_a_graph_is_refused():
    with pytest.raises(InputError, match="needs graph and word_ids"):
        fuse(stock(), layer())(**without_trees(batch_of()))


def test_data_parallel_is_refused():
    with pytest.raises(InputError, match="start with torchrun"):
        fuse(stock(), layer())._replicate_for_data_parallel()(**batch_of())


@pytest.mark.parametrize("how", HOWS)
def test_a_model_that_predicts_the_next_word_is_refused(how):
    model = AutoModelForCausalLM.from_config(backbone("gpt2").config)
    for attempt in (
        lambda: fuse(model, layer(), how),
        lambda: build_encoder(how, model, tokenizer=tokenizer()),
    ):
        with pytest.raises(InputError, match=r"predicts the next word.*would see later ones"):
            attempt()


def test_saved_weights_go_only_into_the_layer_that_they_were_trained_in(tmp_path):
    fuse(stock(), layer()).save_pretrained(tmp_path)
    for arguments, message in [
        ([SyntaxGNN(DIM, DEPRELS[::-1], num_layers=1)], "with the deprels"),
        ([SyntaxGNN(DIM, DEPRELS, num_layers=1, num_heads=2)], "had num_heads=1"),
        ([layer(), "late"], "saved with joint fusion"),
    ]:
        with pytest.raises(InputError, match=message):
            fuse(auto("SequenceClassification").from_pretrained(tmp_path), *arguments)
    auto("SequenceClassification").from_pretrained(tmp_path).save_pretrained(tmp_path / "lost")
    with pytest.raises(InputError, match="but not its weights"):
        fuse(auto("SequenceClassification").from_pretrained(tmp_path / "lost"))


def test_what_cannot_be_fused_is_refused():
    wrapped = stock()
    wrapped.forward = wrapped.forward
    for arguments, message in [
        ([stock(), GCN(8)], "is 8 wide"),
        ([stock()], "needs a layer"),
        ([stock(), layer(), "early"], "how must be"),
        ([fuse(stock(), layer()), layer()], "fused already"),
        ([stock(family="deberta-v2"), layer()], 'how="late"'),
        ([stock(family="t5", d_ff=DIM), layer()], "has a decoder too"),
        ([wrapped, layer()], "forward was replaced"),
        ([torch.nn.Linear(1, 1), layer()], "needs a transformers model"),
    ]:
        with pytest.raises(InputError, match=message):
            fuse(*arguments)
