# Pan et al., Tables 4 and 10, and a curve over more sizes. Wants a GPU.
name: size_800
long_evidence: cut
models: [FacebookAI/roberta-large]
sources: &three_class [fever_para, fever_sent, vitaminc, climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
targets: *three_class
sizes: [800]
seeds: [0, 1, 2]
training: {learning_rate: 1e-5, num_train_epochs: 3, per_device_train_batch_size: 32}
paper: [pan_10]
---
name: size_curve
long_evidence: cut
models: [FacebookAI/roberta-large]
sources: [fever_sent, vitaminc]
targets: [climate_fever_sent, scifact_sent, pubhealth]
sizes: [800, 3200, 12800, 51200, all]
seeds: [0, 1, 2]
in_domain: false
training: {learning_rate: 1e-5, num_train_epochs: 3, per_device_train_batch_size: 32}
