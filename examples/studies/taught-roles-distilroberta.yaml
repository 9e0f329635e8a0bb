# Needs the folder "ewt": see "An open SRL benchmark" in docs/formats.md.
task: srl
train: ewt/train.jsonl
val: 0
test: ewt/test.jsonl
out: studies/taught-roles-distilroberta
backbone: distilbert/distilroberta-base
treebank: en
limit: 1000
epochs: 4
lr: 1.0e-4
precision: 32-true
seeds: 3
set: {predicates: false, senses: false}
control: false
