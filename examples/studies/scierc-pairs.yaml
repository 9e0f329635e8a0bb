# Needs the folder "scierc": see docs/corpora.md.
task: relation
train: scierc/train.json
val: scierc/dev.json
test: scierc/test.json
out: studies/scierc-pairs
backbone: sentence-transformers/all-MiniLM-L6-v2
marking: subject
pairs: all
type-pairs: all
symmetric: [COMPARE, CONJUNCTION]
models: agcn
test-parsers: none
epochs: 4
batch-size: 4
lr: 1.5e-4
new-lr: 1.0e-3
threshold: auto
precision: bf16-mixed
seeds: 3
