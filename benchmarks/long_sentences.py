"""Time and memory of a parser on MiniLM-L6, as one sentence grows.

The parser is untrained, so its best heads are full of cycles that the decoder must break.
"""

from common import MINILM, arguments, backbone, peak, semeval, show, side_by_side

from syntaxre import Document, ParsingTask, WordEncoder

args = arguments(__doc__, rounds=5, longest=2000)
words = [word for document in semeval(args)[:1000] for word in document.words]
model, tokenizer = backbone(MINILM, args)
task = ParsingTask(WordEncoder(model, tokenizer=tokenizer), [*map(str, range(50))]).to(args.device)
loaded = peak()
works = {
    f"{n:,} words": lambda _, n=n: task.predict([Document(words[:n], sentence_starts=[0])])
    for n in (50, 400, args.longest)
}
show("One sentence", side_by_side(args, works, [None], args.rounds))
print(f"Peak memory beyond the model: {peak() - loaded:.0f} MB")
