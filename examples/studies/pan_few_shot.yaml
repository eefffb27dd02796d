# Pan et al., Table 6. Wants a GPU.
name: few_shot
long_evidence: cut
models: [FacebookAI/roberta-large]
sources: [fever_para, fever_sent, vitaminc]
targets: [climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
shots: [50]
seeds: [0, 1, 2]
training: {learning_rate: 1e-5, num_train_epochs: 3, per_device_train_batch_size: 32}
target_training: {num_train_epochs: 10, per_device_train_batch_size: 8}
self_training: {num_train_epochs: 3, per_device_train_batch_size: 32} # SELF is trained as the sources are.
paper: [pan_6]
