# Sachan et al. (2021): relations on TACRED, with the CoreNLP trees that its files hold.
# The paper's plain, Late and Joint, on its relabelled copy: 77.1, 77.4 and 72.5.
task: relation
out: fusion-tacred
backbone: google-bert/bert-base-cased
marking: mask
models: [late, joint]
arms:
  gcn: {model: gcn, graph: path+1}
lr: 2.0e-5
new-lr: 2.0e-5
batch-size: 16
epochs: 10
threshold: 0.5
seeds: 5
control: false
test-parsers: none
set: {weight_decay: 0}
