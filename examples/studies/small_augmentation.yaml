# BART-gen for Climate-FEVER, sized for two CPU cores. docs/transfer.md has its scores.
name: augmentation
models: [sentence-transformers/all-MiniLM-L6-v2]
sources:
  - {name: FEVER-control, data: "fever_sent/partial:train", generated: matched}
  - {name: BART-gen, generated: all}
  - {name: BART-gen filtered, generated: filtered}
targets: [climate_fever_sent]
shots: [0, 50]
seeds: [0, 1, 2]
in_domain: false
max_eval_rows: 600
baseline: FEVER-control
generation:
  source: "fever_sent/partial:train"
  source_rows: 3000
  passages: 150
  judge: facebook/bart-large-mnli
  training: {learning_rate: 1e-4}
training: {learning_rate: 1e-4, num_train_epochs: 2, per_device_train_batch_size: 16, max_length: 192,
  train_sampling_strategy: group_by_length}
target_training: {num_train_epochs: 3, per_device_train_batch_size: 8}
