# Tian et al. (2021), Table 4: which arcs the graph keeps.
task: relation
train: semeval
test: semeval
backbones: [google-bert/bert-base-uncased, google-bert/bert-large-uncased]
out: agcn-table4
models: [agcn]
graphs: [local, global, local+global, full]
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
