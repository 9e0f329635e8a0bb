# Needs the folder "ewt", with the roles, the parser and the jack-knifed trees: see docs/results.md.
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
