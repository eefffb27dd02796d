# Pan et al., Tables 2, 3 and 5, and sentence against paragraph evidence. Wants a GPU.
name: three_class
long_evidence: cut
models: [FacebookAI/roberta-large]
sources: &three_class [fever_para, fever_sent, vitaminc, climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
targets: *three_class
seeds: [0, 1, 2]
training: {learning_rate: 1e-5, num_train_epochs: 3, per_device_train_batch_size: 32}
paper: [pan_2, pan_5]
---
name: binary
long_evidence: cut
binary: true
models: [FacebookAI/roberta-large]
sources: &all [fever_para, fever_sent, vitaminc, foolmetwice, climate_fever_para, climate_fever_sent, scifact_para,
  scifact_sent, pubhealth, covidfact_random, faviq]
targets: *all
seeds: [0, 1, 2]
training: {learning_rate: 1e-5, num_train_epochs: 3, per_device_train_batch_size: 32}
paper: [pan_3]
