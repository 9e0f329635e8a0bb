# Sachan et al. (2021): named entities on OntoNotes, with gold trees.
# The paper's plain, Late and Joint: 89.2, 89.0 and 88.9.
task: ner
out: fusion-entities
backbone: google-bert/bert-base-cased
models: [late, joint]
lr: 2.0e-5
new-lr: 2.0e-5
batch-size: 16
epochs: 10
seeds: 5
control: false
test-parsers: none
set: {weight_decay: 0}
