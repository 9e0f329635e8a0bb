# Sachan et al.'s claim on open data. Needs the folder "ewt" of examples/propbank_ewt.py, with the
# treebank's training part as train.conllu, and every tenth line of dev.jsonl as dev-tenth.jsonl.
task: srl
train: ewt/train.jsonl
val: ewt/dev-tenth.jsonl
test: ewt/test.jsonl
out: studies/fusion-ewt
backbone: distilbert/distilroberta-base
treebank: ewt/train.conllu
limit: 6000
epochs: 2
precision: bf16-mixed
seeds: 3
set: {predicates: false, senses: false, freeze: embeddings}
arms:
  late: {model: late, treebank: null}
  joint: {model: joint, treebank: null}
  taught: {model: plain}
primary: joint
control-for: [taught]
test-parsers: none
