# The NKT paper's Tables 3, 4 and 5, and its section 5.4. N is neutralization, and L label adaptation. Wants a GPU.
# The row SELF is Table 3's vanilla T5.
name: claim_verification
long_evidence: cut
models: [google/flan-t5-base]
sources:
  - {name: NKT+CV - N, data: cv, training: {neutralization: none, label_adaptation: false}}
  - {name: NKT+CV, data: cv, training: {neutralization: nkt, label_adaptation: false}}
  - {name: NKT+CV + L - N, data: cv, training: {neutralization: none}}
  - {name: NKT+CV + L, data: cv, training: {neutralization: nkt}}
targets:
  - {name: fever_sent, data: "fever_sent:validation:two-way"}
  - creak
  - {name: covidfact, data: "covidfact:test"}
shots: [0, all]
score: accuracy
baseline: NKT+CV + L - N
free_decoding: true
training: {learning_rate: 3e-4, num_train_epochs: 1, per_device_train_batch_size: 128}
target_training: {learning_rate: 1e-4, num_train_epochs: 3, per_device_train_batch_size: 32}
paper: [nkt_5]
---
# Table 3's encoders. They are fine-tuned on each target, and have no zero-shot score.
name: encoders
long_evidence: cut
sources:
  - {name: BERT, checkpoint: google-bert/bert-base-uncased}
  - {name: RoBERTa, checkpoint: FacebookAI/roberta-base}
targets:
  - {name: fever_sent, data: "fever_sent:validation:two-way"}
  - creak
  - {name: covidfact, data: "covidfact:test"}
shots: [all]
in_domain: false
score: accuracy
target_training: {learning_rate: 2e-5, num_train_epochs: 3, per_device_train_batch_size: 32}
paper: [nkt_5]
---
# Table 4. Its rows Random and Dense need no training, and every study of rankers has them.
name: evidence_learning
task: evidence_learning
models: [google/flan-t5-base]
sources:
  - {name: NKT+EL - N, data: el, training: {neutralization: none}}
  - {name: NKT+EL, data: el, training: {neutralization: nkt}}
  - {name: BERT+EL, data: el, checkpoint: google-bert/bert-base-uncased, training: {learning_rate: 2e-5}}
  - {name: RoBERTa+EL, data: el, checkpoint: FacebookAI/roberta-base, training: {learning_rate: 2e-5}}
targets:
  - {name: mnli_matched, data: "mnli:validation"}
  - {name: fever_sent, data: "fever_sent:validation:two-way"}
  - {name: pubhealth, data: "pubhealth:test:two-way"}
  - {name: mnli_mismatched, data: "mnli:test"}
  - {name: covidfact, data: "covidfact:test"}
in_domain: false
exhaustive: true
max_eval_rows: 1000
baseline: NKT+EL - N
training: {learning_rate: 3e-4, num_train_epochs: 1, per_device_train_batch_size: 128, neutralization: auto}
paper: [nkt_4]
