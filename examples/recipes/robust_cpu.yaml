# Adapt the default verifier to contrastive and natural claims, on two CPU cores. docs/results.md has its scores.
model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
train_data:
  - vitaminc:test # It is training data here, so never report on it.
  - covidfact:train
  - scifact_sent:train
  - climate_fever_sent:train
  - cg2c:train
shares: [40, 28, 13, 11, 8]
mixed_rows: 3000
neutralization: none
freeze_layers: 6
output_dir: runs/robust_cpu
num_train_epochs: 1
per_device_train_batch_size: 8
learning_rate: 2e-5
save_steps: 100
