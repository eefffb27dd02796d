# Zero-shot and few-shot transfer, sized for two CPU cores. docs/transfer.md has its scores.
name: transfer
long_evidence: cut
models: [google/flan-t5-small]
sources:
  - {name: fever_sent, data: "fever_sent/partial:train"}
  - {name: vitaminc, data: "vitaminc:test"}
  - {name: mnli, data: "mnli/partial:train"}
targets:
  - climate_fever_para
  - climate_fever_sent
  - scifact_para
  - scifact_sent
  - {name: pubhealth, data: "pubhealth/partial:test"}
sizes: [1200]
shots: [0, 50]
max_self_rows: 600
max_eval_rows: 250
training: {learning_rate: 3e-4, num_train_epochs: 1, per_device_train_batch_size: 16, max_length: 192}
target_training: {per_device_train_batch_size: 8}
self_training: {per_device_train_batch_size: 16} # SELF is trained as the sources are.
paper: [pan_2, pan_5, pan_6]
