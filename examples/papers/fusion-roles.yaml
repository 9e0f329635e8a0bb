# Sachan et al. (2021): roles on CoNLL-2005 or CoNLL-2012, with gold trees.
# The paper's plain, Late and Joint: 87.5, 90.1 and 91.0 on 2005; 86.5, 89.2 and 89.9 on 2012.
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
