"""Stanza, whose trees are Universal Dependencies, as a parser: ``parser=stanza_parser("en")``."""

import stanza

from syntaxre import cached_parser


def stanza_parser(language, package="default"):
    steps = "tokenize,pos,lemma,depparse"
    pipeline = stanza.Pipeline(
        language, package=package, processors=steps, tokenize_pretokenized=True
    )

    def parse(documents):
        # Given words stay as they are, since the annotations point at them.
        sentences = [[*d.words[s.start : s.end]] for d in documents for s in d.sentences]
        parsed = iter(pipeline(sentences).sentences if sentences else ())
        return [with_trees(document, parsed) for document in documents]

    return cached_parser(parse, f"stanza {stanza.__version__}, {language}, {package}")


def with_trees(document, parsed):
    words = [(s.start, word) for s in document.sentences for word in next(parsed).words]
    return document.replace(
        heads=[start + word.head - 1 if word.head else None for start, word in words],
        deprels=[word.deprel for _, word in words],
        pos=[word.upos for _, word in words],
        sentence_starts=[sentence.start for sentence in document.sentences],
        provisional=False,
    )
