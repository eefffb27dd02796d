# Pan et al., Table 8, with the filter added. Wants a GPU.
name: augmentation
long_evidence: cut
models: [FacebookAI/roberta-large]
sources:
  - {name: FEVER-full, data: fever_sent}
  - {name: FEVER-control, data: fever_sent, generated: matched}
  - {name: BART-gen, generated: all}
  - {name: BART-gen filtered, generated: filtered}
  - {name: FEVER-full and filtered, data: fever_sent, generated: filtered}
targets: [climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
shots: [0, 50]
seeds: [0, 1, 2]
in_domain: false
baseline: FEVER-full
generation: {source: fever_sent, judge: facebook/bart-large-mnli}
training: {learning_rate: 1e-5, num_train_epochs: 3, per_device_train_batch_size: 32}
target_training: {num_train_epochs: 10, per_device_train_batch_size: 8}
paper: [pan_8]
