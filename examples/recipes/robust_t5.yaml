# NKT+CV on contrastive and natural claims, in place of the paper's corpus. docs/results.md has its scores.
model: google/flan-t5-base
train_data:
  - vitaminc:test # It is training data here, so never report on it.
  - mnli/partial:train
  - covidfact:train
  - scifact_sent:train
  - climate_fever_sent:train:two-way
shares: [55, 20, 12, 3, 10]
mixed_rows: 20000
two_way_share: 0.5
eval_data:
  - fever_sent/partial:validation:two-way
  - fever_symmetric:validation
  - covidfact:test
  - foolmetwice:validation
  - creak:validation
neutralization: none
output_dir: runs/robust_t5
num_train_epochs: 1
per_device_train_batch_size: 64
learning_rate: 3e-4
save_steps: 100
