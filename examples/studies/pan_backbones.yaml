# Pan et al., Tables 7 and 11. Wants a GPU.
name: backbones
long_evidence: cut
models: [google-bert/bert-base-uncased, dmis-lab/biobert-base-cased-v1.2, allenai/scibert_scivocab_uncased]
sources: [fever_para, fever_sent, vitaminc]
targets: [fever_para, fever_sent, vitaminc, climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
shots: [0, 50]
seeds: [0, 1, 2]
training: {learning_rate: 2e-5, num_train_epochs: 3, per_device_train_batch_size: 32}
target_training: {num_train_epochs: 10, per_device_train_batch_size: 8}
self_training: {num_train_epochs: 3, per_device_train_batch_size: 32} # SELF is trained as the sources are.
paper: [pan_7, pan_11]
