# Does neutralization help? Each method on the same FEVER rows, sized for a CPU. docs/audit.md has its scores.
name: weights
long_evidence: cut
models: [cross-encoder/ms-marco-MiniLM-L6-v2] # It has matched queries with passages, and has seen no NLI data.
sources:
  - {name: none, data: "fever_sent/partial:train:two-way", training: {neutralization: none}}
  - {name: poe, data: "fever_sent/partial:train:two-way", training: {neutralization: poe}}
  - {name: nkt, data: "fever_sent/partial:train:two-way", training: {neutralization: nkt}}
  - {name: probe, data: "fever_sent/partial:train:two-way", training: {neutralization: probe}}
  - {name: schuster, data: "fever_sent/partial:train:two-way", training: {neutralization: schuster}}
targets:
  - {name: FEVER dev, data: "fever_sent/partial:validation:two-way"}
  - {name: Symmetric, data: "fever_symmetric:validation"}
  - {name: FoolMeTwice, data: "foolmetwice:validation"}
  - {name: COVID-Fact, data: "covidfact:test"}
sizes: [6000]
seeds: [0, 1, 3] # With seed 2, this backbone barely trains under any method.
in_domain: false
max_eval_rows: 708 # All of Symmetric.
baseline: none
training: {learning_rate: 1e-4, num_train_epochs: 1, per_device_train_batch_size: 16, max_length: 192, freeze_layers: 3}
