# Needs the folder "cdr", with the corpus's three PubTator files.
task: facts
train: cdr/CDR_TrainingSet.PubTator.txt.gz
val: 0
test: cdr/CDR_TestSet.PubTator.txt.gz
out: studies/cdr
backbone: sentence-transformers/all-MiniLM-L6-v2
models: agcn+
test-parsers: none
limit: 100
epochs: 3
batch-size: 2
lr: 1.5e-4
new-lr: 5.0e-4
seeds: 3
