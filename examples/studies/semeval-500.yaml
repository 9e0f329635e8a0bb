# The settings of the notebook on studies, with the official test set.
task: relation
train: semeval
test: semeval
out: studies/semeval-500
backbone: sentence-transformers/all-MiniLM-L6-v2
limit: 500
epochs: 3
batch-size: 16
lr: 2.0e-4
precision: bf16-mixed
seeds: 3
models: [agcn+]
test-parsers: none
