# Sachan et al. (2021): roles on CoNLL-2005 with gold, in-domain and off-the-shelf trees.
# With predicted trees, the paper has 87.4 to 87.5.
# "parser" is the folder of syntaxre train parsing. The paper's third parser is Stanza.
task: srl
out: fusion-parsers
backbone: google-bert/bert-base-cased
models: [late, joint]
parsers: [gold, parser, en_core_web_sm]
lr: 2.0e-5
new-lr: 2.0e-5
batch-size: 16
epochs: 10
seeds: 5
control: false
test-parsers: none
set: {weight_decay: 0, predicates: false, senses: false, shared: false}
