# Sachan et al.'s claim on open data. Needs the folder "ewt": see "An open SRL benchmark" in docs/formats.md.
task: srl
train: ewt/train.jsonl
val: ewt/dev.jsonl
test: ewt/test.jsonl
out: studies/fusion-ewt
backbone: distilbert/distilroberta-base
treebank: en
limit: 6000
precision: bf16-mixed
seeds: 3
set: {predicates: false, senses: false}
arms:
  late: {model: late, treebank: null}
  joint: {model: joint, treebank: null}
  taught: {model: plain}
control-for: [taught]
test-parsers: none
