# Needs the folder "UNER_Portuguese-Bosque".
task: ner
train: UNER_Portuguese-Bosque/pt_bosque-ud-train.iob2
val: 0
test: UNER_Portuguese-Bosque/pt_bosque-ud-test.iob2
out: studies/taught-bosque
backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
treebank: pt
limit: 500
epochs: 4
batch-size: 16
lr: 2.0e-4
new-lr: 2.0e-3
precision: bf16-mixed
seeds: 3
control: false
arms:
  taught: {model: plain}
  chains: {model: plain, treebank_parser: chain}
