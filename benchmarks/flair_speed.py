"""Pairs a second from raw SemEval text on MiniLM-L6, against flair's relation classifier.

flair needs an older transformers, so the first argument is the Python of its own environment.
Both get the entities' offsets, and have untrained heads. They take turns on each part of the text.
"""

import json
import subprocess
import sys
import time

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def serve_flair() -> None:
    """Answer each line of texts with the processor time that they took."""
    import torch
    from flair.data import Dictionary, Sentence
    from flair.embeddings import TransformerDocumentEmbeddings
    from flair.models import RelationClassifier

    torch.set_num_threads(1)
    labels = Dictionary(add_unk=False)
    for number in range(19):
        labels.add_item(str(number))
    embeddings = TransformerDocumentEmbeddings(MINILM)
    # With these types each sentence has one pair, however far apart its entities are.
    model = RelationClassifier(
        embeddings,
        labels,
        "relation",
        "ner",
        {("a", "b")},
        max_allowed_tokens_between_entities=None,
    ).eval()
    for line in sys.stdin:
        started, sentences = time.process_time(), []
        for text, spans in json.loads(line):
            sentences.append(sentence := Sentence(text))
            for (start, end), kind in zip(spans, "ab", strict=True):
                inside = [
                    t.idx for t in sentence if t.start_position < end and t.end_position > start
                ]
                sentence[inside[0] - 1 : inside[-1]].add_label("ner", kind)
        model.predict(sentences, mini_batch_size=64)
        seconds = time.process_time() - started
        print("took", seconds, len(sentences), flush=True)


def compare(python: str) -> None:
    from tempfile import mkdtemp

    from common import arguments

    import syntaxre
    from syntaxre import Document, RelationTask, SpacyParser, Span, build_encoder

    args = arguments(__doc__, sentences=250, parts=4)
    documents = syntaxre.read(args.data / "semeval" / "TEST_FILE_FULL.TXT")
    parser, labels = SpacyParser(cache=False), [*map(str, range(18)), "Other"]
    deprels = parser.nlp.get_pipe("parser").labels
    # flair marks a pair with four tokens, as `markers` does; `punctuation` spells out the types.
    ours = {
        f"{model}, {marking}": RelationTask(
            build_encoder(model, MINILM, deprels), labels, marking=marking
        )
        for model in ("plain", "agcn+")
        for marking in ("markers", "punctuation")
    }
    ours["the last, as int8"] = syntaxre.export(ours["agcn+, punctuation"], mkdtemp(), int8=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    flair = subprocess.Popen([python, __file__, "--serve"], **pipes)
    totals = {name: [0.0, 0] for name in ("flair", *ours)}
    for part in range(args.parts + 1):  # the first warms up
        chosen = documents[part * args.sentences :][: args.sentences if part else 16]
        texts = [(d.text, [d.char_span(e) for e in d.entities]) for d in chosen]
        print(json.dumps(texts), file=flair.stdin, flush=True)
        took = {"flair": next(line for line in flair.stdout if line.startswith("took")).split()[1:]}
        for name, model in ours.items():
            started, pair = time.process_time(), [syntaxre.Relation(0, 1)]
            raw = [
                Document.from_text(text, [Span(*a, "a"), Span(*b, "b")], pair)
                for text, (a, b) in texts
            ]
            found = model.predict(raw, parser=None if "plain" in name else parser)
            took[name] = time.process_time() - started, sum(len(d.relations) for d in found)
        for name, figures in took.items() if part else ():
            totals[name] = [a + float(b) for a, b in zip(totals[name], figures, strict=True)]
    flair.communicate()
    for name, (seconds, pairs) in totals.items():
        print(f"{name:22}{pairs:6.0f} pairs{pairs / seconds:8.1f} a second")


serve_flair() if sys.argv[1] == "--serve" else compare(sys.argv.pop(1))
