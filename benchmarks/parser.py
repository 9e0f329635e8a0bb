"""Sentences a second of the parser in $SYNTAXRE_PARSER, on the words of UD EWT's test file."""

import os

from common import arguments, clock

from syntaxre import BiaffineParser, Document, read

args = arguments(__doc__, sentences=2077)
treebank = read(args.data / "ud-ewt" / "en_ewt-ud-test.conllu.gz")
documents = [Document(document.words) for document in treebank[: args.sentences]]
for count in (0, 3):
    folder = os.environ.get("SYNTAXRE_PARSER", "parser")
    parser = BiaffineParser(folder, soft_heads=count, cache=False, device=str(args.device))
    parser(documents[:8])
    start = clock(args)
    parser(documents)
    print(f"{count} soft heads: {len(documents) / (clock(args) - start):.0f} sentences a second")
