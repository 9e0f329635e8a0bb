# The A-GCN paper's BERT-base setting. Needs its authors' copy of SemEval: see docs/corpora.md.
task: relation
train: semeval-corenlp/train.txt
test: semeval-corenlp/test.txt
out: studies/semeval-bert
backbone: google-bert/bert-base-uncased
models: [agcn]
marking: markers
lr: 3.0e-5
new-lr: 3.0e-5
batch-size: 32
epochs: 5
precision: bf16-mixed
seeds: 3
control: false
test-parsers: none
threshold: 0.5
set: {weight_decay: 0, stratify: false}
