# Needs the folder "ewt" of examples/propbank_ewt.py, with a parser and jack-knifed trees:
#   flags="--backbone sentence-transformers/all-MiniLM-L6-v2 --epochs 3 --lr 3e-4 --new-lr 2e-3 --precision bf16-mixed"
#   syntaxre train parsing --train train.conllu --val dev.conllu --out ewt/parser $flags
#   syntaxre jackknife ewt/train.jsonl --folds 3 --soft-heads 3 $flags > ewt/jackknifed.jsonl
task: srl
train: ewt/train.jsonl
val: ewt/dev.jsonl
test: ewt/test.jsonl
out: studies/ewt-roles
backbone: sentence-transformers/all-MiniLM-L6-v2
limit: 12000
epochs: 2
lr: 3.0e-4
new-lr: 5.0e-4
precision: bf16-mixed
seeds: 3
set: {predicates: false, senses: false}
arms:
  late, gold trees: {model: late}
  late, in-domain trees: {model: late, trees: ewt/jackknifed.jsonl, parser: ewt/parser, soft-heads: 0}
  late, soft edges: {model: late, trees: ewt/jackknifed.jsonl, parser: ewt/parser, soft-heads: 3}
test-parsers: [damaged:70]
