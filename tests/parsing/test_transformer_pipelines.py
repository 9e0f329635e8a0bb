import pytest
import spacy

from syntaxre import Document, InputError
from syntaxre.parsing import SpacyParser
from syntaxre.parsing.passages import Passage

WORDS = ["Mia", "runs", "Zorbo"]


def test_a_spacy_transformers_pipeline(tmp_path, teach, monkeypatch):
    pytest.importorskip("spacy_transformers")
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "mia", "runs", "zor", "##bo"]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    backbone = tmp_path / "backbone"
    BertModel(BertConfig(vocab_size=9, num_hidden_layers=1, **sizes)).save_pretrained(backbone)
    vocab = {piece: i for i, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocab, model_max_length=512).save_pretrained(backbone)

    nlp = spacy.blank("en")
    nlp.add_pipe("transformer", config={"model": {"name": str(backbone)}})
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "grad_factor": 1.0,
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    nlp.add_pipe("parser", config={"min_action_freq": 1, "model": {"tok2vec": listener}})
    teach(nlp, [1, 1, 1]).to_disk(tmp_path / "pipeline")

    parser = SpacyParser(tmp_path / "pipeline", cache=tmp_path)
    raw, given, long = parser(["Mia runs Zorbo", Document(WORDS), Document(WORDS * 200)])
    assert raw.heads == given.heads == (1, None, 1)
    assert long.heads.count(None) == 1

    by_object = SpacyParser(nlp, cache=tmp_path)
    assert by_object("Mia runs Zorbo") == [raw]
    monkeypatch.delattr(Passage, "to_spacy")  # From here on only the cache can answer.
    assert by_object("Mia runs Zorbo") == [raw]
    assert SpacyParser(tmp_path / "pipeline", cache=tmp_path)("Mia runs Zorbo") == [raw]


def test_the_factory_of_the_official_trf_models_is_there():
    pytest.importorskip("spacy_curated_transformers")
    assert spacy.blank("en").add_pipe("curated_transformer").name == "curated_transformer"


def test_a_missing_transformer_factory_names_the_extra(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path)
    config = tmp_path / "config.cfg"
    config.write_text(config.read_text().replace('y = "sentencizer"', 'y = "absent_transformer"'))
    with pytest.raises(InputError, match="trf extra"):
        SpacyParser(tmp_path)("text")
