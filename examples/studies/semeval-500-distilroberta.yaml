# A stronger backbone than that of semeval-500, with the default epochs, batch size and rates.
task: relation
train: semeval
test: semeval
out: studies/semeval-500-distilroberta
backbone: distilbert/distilroberta-base
limit: 500
precision: bf16-mixed
seeds: 3
models: [agcn+]
test-parsers: none
