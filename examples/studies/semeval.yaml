# syntaxre compare --config examples/studies/semeval.yaml
task: relation
train: semeval
test: semeval
out: studies/semeval
backbone: sentence-transformers/all-MiniLM-L6-v2
marking: punctuation
epochs: 2
lr: 2.0e-4
new-lr: 5.0e-4
threshold: 0.5
seeds: 3
models: [gcn, gat, agcn, agcn+]
control-for: [agcn+]
test-parsers: [damaged:70]
set: {stratify: false}
