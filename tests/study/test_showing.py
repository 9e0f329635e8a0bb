import pytest
import torch

from syntaxre import InputError, Relation, Span, lift_graph, show
from tests.support import MODELS, TASKS, encoder, sentence, task


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("model", MODELS)
def test_every_model_is_drawn_with_its_attention(name, model):
    [picture] = show(task(name, model), [sentence()])
    assert ">Zorbo<" in picture.svg
    assert ("nsubj: attention" in picture.svg) == (model != "plain")


def test_the_drawn_weight_is_the_layers():
    model = task("relation", "agcn+")
    weights = model.encoder.attention_weights(model.collate([sentence()]))[1, 0]
    [picture] = show(model, [sentence()], layer=1)
    assert f"obj: attention {(weights[1, 3] + weights[3, 1]) / 2:.3f}" in picture.svg
    with pytest.raises(InputError, match="has 2 graph layers"):
        show(model, [sentence()], layer=2)


def test_attention_over_pieces_is_read_between_first_pieces():
    model = encoder("late").eval()
    batch = model.collate([sentence("Ode")])
    graph = lift_graph(batch["graph"], batch["word_ids"], batch["attention_mask"])
    pieces = model.gnn.attention_weights(model.run_backbone(model.embed(batch), batch), graph)
    firsts = [1, 4, 5, 6]
    torch.testing.assert_close(model.attention_weights(batch), pieces[:, :, firsts][..., firsts])


def test_each_pair_gets_a_picture_and_a_window_says_so():
    entities = [*sentence().entities, Span(1, 2, "ORG")]
    pairs = sentence(entities=entities, relations=[Relation(0, 1), Relation(2, 0)])
    assert len(show(task(), [pairs])) == 2
    with pytest.warns(UserWarning, match="window"):
        [picture] = show(task(), [sentence(padding=200)])
    assert "attention is not drawn" in picture.svg
    assert "Nothing was found" in show(task(), [sentence(entities=(), relations=())])[0].svg
