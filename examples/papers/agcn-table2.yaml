# Tian et al. (2021), Table 2: layers, depths and graphs. The paper has GAT at one depth only.
# On ACE05 with BERT-base, the paper has 75.31 plain and 77.30 with A-GCN.
task: relation
train: semeval
test: semeval
backbones: [google-bert/bert-base-uncased, google-bert/bert-large-uncased]
out: agcn-table2
models: [gat, gcn, agcn]
depths: [1, 2, 3]
graphs: [full, local+global]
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
