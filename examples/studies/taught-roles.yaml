# Needs the folders "ewt" and "UD_English-EWT": see "An open SRL benchmark" in docs/formats.md.
task: srl
train: ewt/train.jsonl
val: 0
test: ewt/test.jsonl
out: studies/taught-roles
backbone: sentence-transformers/all-MiniLM-L6-v2
treebank: UD_English-EWT/en_ewt-ud-train.conllu
sizes: [250, 1000]
epochs: 6
batch-size: 16
lr: 3.0e-4
new-lr: 2.0e-3
precision: bf16-mixed
seeds: 3
set: {predicates: false, senses: false}
