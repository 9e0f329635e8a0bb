# Sachan et al. (2021): roles on CoNLL-2005 with gold trees, over four backbones.
task: srl
out: fusion-backbones
backbones:
  - google-bert/bert-base-cased
  - google-bert/bert-large-cased
  - google-bert/bert-large-cased-whole-word-masking
  - FacebookAI/roberta-large
models: [late]
lr: 2.0e-5
new-lr: 2.0e-5
batch-size: 16
epochs: 10
seeds: 5
control: false
test-parsers: none
set: {weight_decay: 0, predicates: false, senses: false, shared: false}
