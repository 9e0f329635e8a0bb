task: relation
train: semeval
val: 0
test: semeval
out: studies/taught-semeval
backbone: sentence-transformers/all-MiniLM-L6-v2
treebank: en
limit: 500
epochs: 6
batch-size: 16
lr: 3.0e-4
new-lr: 2.0e-3
threshold: 0.5
precision: bf16-mixed
seeds: 3
control: false
arms:
  taught: {model: plain}
  chains: {model: plain, treebank_parser: chain}
