# NKT+EL on a sample of the stand-in files (docs/datasets.md), sized for two CPU cores. docs/ranking.md has its scores.
task: evidence_learning
model: google/flan-t5-small
train_data:
  - mnli/partial:train[:5000]
  - fever_sent/partial:train[:600]
  - pubhealth/partial:train
  - scifact_sent/rationales:train[:400]
negatives: 2
mined_negatives: 2
max_length: 256
output_dir: runs/el_partial
num_train_epochs: 1
per_device_train_batch_size: 32
learning_rate: 5e-4
save_steps: 100
resume_from_checkpoint: last
