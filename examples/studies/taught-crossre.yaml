# Needs the folders "UD_English-EWT" and "crossre", which is CrossRE's "crossre_data".
task: relation
train: [crossre/ai-train.json, crossre/literature-train.json, crossre/music-train.json]
val: 0
test: crossre/politics-test.json
out: studies/taught-crossre
backbone: sentence-transformers/all-MiniLM-L6-v2
treebank: UD_English-EWT/en_ewt-ud-train.conllu
pairs: listed
marking: packed
epochs: 6
batch-size: 8
lr: 3.0e-4
new-lr: 2.0e-3
threshold: 0.5
seeds: 3
