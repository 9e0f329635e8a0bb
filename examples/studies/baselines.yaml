# Three published baselines. Run it in the clone's root, from which their module is imported.
task: relation
train: semeval
test: semeval
out: studies/baselines
backbone: distilbert/distilroberta-base
seeds: 3
arms:
  c-gcn: {model: "examples.baselines:c_gcn", graph: path+1}
  gate: {model: "examples.baselines:gate", graph: full}
  local-attention: {model: "examples.baselines:local_attention", graph: full}
