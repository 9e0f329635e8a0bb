# Tian et al. (2021), Table 5: A-GCN without attention, without types, and without both.
task: relation
train: semeval
test: semeval
backbones: [google-bert/bert-base-uncased, google-bert/bert-large-uncased]
out: agcn-table5
models: [agcn]
vary: {attention: [true, false], types: [true, false]}
marking: markers
lr: 3.0e-5
new-lr: 3.0e-5
batch-size: 32
epochs: 5
threshold: 0.5
seeds: 5
control: false
test-parsers: none
set: {weight_decay: 0}
