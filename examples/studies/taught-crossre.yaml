# Needs the folder "crossre", which is CrossRE's "crossre_data".
task: relation
train: [crossre/ai-train.json, crossre/literature-train.json, crossre/music-train.json]
val: 0
test: crossre/politics-test.json
out: studies/taught-crossre
backbone: sentence-transformers/all-MiniLM-L6-v2
treebank: en
pairs: listed
marking: packed
epochs: 6
batch-size: 8
lr: 3.0e-4
new-lr: 2.0e-3
threshold: 0.5
seeds: 3
set: {treebank_batch_size: 16}
control: false
arms:
  taught: {model: plain}
  chains: {model: plain, treebank_parser: chain}
