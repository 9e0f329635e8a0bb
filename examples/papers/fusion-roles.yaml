# Sachan et al. (2021): roles on CoNLL-2005 or CoNLL-2012, with gold trees.
task: srl
out: fusion-roles
backbone: google-bert/bert-base-cased
models: [late, joint]
lr: 2.0e-5
new-lr: 2.0e-5
batch-size: 16
epochs: 10
seeds: 5
control: false
test-parsers: none
set: {weight_decay: 0, predicates: false, senses: false, shared: false}
