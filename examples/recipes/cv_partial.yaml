# NKT+CV on a sample of the stand-in files (docs/datasets.md), sized for two CPU cores.
# docs/results.md has its scores with flan-t5-base and twice the rows.
model: google/flan-t5-small
train_data:
  - fever_sent/partial:train:two-way
  - mnli/partial:train
  - pubhealth/partial:train:two-way
  - scifact_sent/rationales:train
max_rows_per_source: 4500
eval_data:
  - fever_sent/partial:validation:two-way
  - fever_symmetric:validation
  - covidfact:test
  - foolmetwice:validation
  - creak:validation
neutralization: nkt # The paper's, to compare with its scores.
long_evidence: cut # As in the paper.
output_dir: runs/cv_partial
num_train_epochs: 1
per_device_train_batch_size: 32
learning_rate: 3e-4
save_steps: 100
resume_from_checkpoint: last
