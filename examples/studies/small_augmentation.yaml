# BART-gen for Climate-FEVER, sized for two CPU cores. docs/transfer.md has its scores.
name: augmentation
long_evidence: cut
models: [google/flan-t5-small]
sources:
  - {name: Untrained, checkpoint: google/flan-t5-small}
  - {name: FEVER-control, data: "fever_sent/partial:train", generated: matched}
  - {name: BART-gen, generated: all}
  - {name: BART-gen filtered, generated: filtered}
targets: [climate_fever_sent]
seeds: [0, 1]
in_domain: false
max_eval_rows: 400
baseline: FEVER-control
generation:
  source: "fever_sent/partial:train"
  source_rows: 3000
  passages: 150
  judge: facebook/bart-large-mnli
  training: {learning_rate: 1e-4}
training: {learning_rate: 3e-4, num_train_epochs: 1, per_device_train_batch_size: 16, max_length: 192}
