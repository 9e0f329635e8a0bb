# Needs the folder "ewt": see "An open SRL benchmark" in docs/formats.md.
task: srl
train: ewt/train.jsonl
val: 0
test: ewt/test.jsonl
out: studies/taught-roles
backbone: sentence-transformers/all-MiniLM-L6-v2
treebank: en
sizes: [250, 1000]
epochs: 6
batch-size: 16
lr: 3.0e-4
new-lr: 2.0e-3
precision: bf16-mixed
seeds: 3
set: {predicates: false, senses: false}
control: false
arms:
  taught: {model: plain}
  chains: {model: plain, treebank_parser: chain}
