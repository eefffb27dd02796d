# The weightings on the same FEVER rows, sized for two CPU cores. docs/audit.md has its scores.
name: weights
long_evidence: cut
models: [google/flan-t5-small]
sources:
  - {name: none, data: "fever_sent/partial:train:two-way", training: {neutralization: none}}
  - {name: schuster, data: "fever_sent/partial:train:two-way", training: {neutralization: schuster}}
  - {name: nkt, data: "fever_sent/partial:train:two-way", training: {neutralization: nkt}}
  - {name: probe, data: "fever_sent/partial:train:two-way", training: {neutralization: probe}}
targets:
  - {name: FEVER dev, data: "fever_sent/partial:validation:two-way"}
  - {name: Symmetric, data: "fever_symmetric:validation"}
  - {name: VitaminC, data: "vitaminc:test:two-way"}
  - {name: FoolMeTwice, data: "foolmetwice:validation"}
  - {name: COVID-Fact, data: "covidfact:test"}
sizes: [1500]
seeds: [0, 1, 2]
in_domain: false
max_eval_rows: 400
baseline: none
training: {learning_rate: 3e-4, num_train_epochs: 1, per_device_train_batch_size: 16, max_length: 160, bf16: true}
