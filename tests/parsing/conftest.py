import pytest

from syntaxre.parsing import SpacyParser


@pytest.fixture(scope="session")
def parser():
    return SpacyParser(cache=False)


@pytest.fixture(scope="session")
def nlp(parser):
    return parser.nlp


@pytest.fixture(scope="session")
def teach():
    """Train a pipeline on "Mia runs Zorbo" with these heads, until it knows them by heart."""
    import spacy
    from spacy.training import Example

    def teach(nlp, heads, steps=30):
        spacy.util.fix_random_seed(0)
        deps = ["ROOT" if head == word else "arc" for word, head in enumerate(heads)]
        example = Example.from_dict(nlp.make_doc("Mia runs Zorbo"), {"heads": heads, "deps": deps})
        optimizer = nlp.initialize(lambda: [example])
        optimizer.learn_rate = 0.01
        for _ in range(steps):
            nlp.update([example], sgd=optimizer)
        return nlp

    return teach
