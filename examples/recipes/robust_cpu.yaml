# Adapt DeBERTa-v3-large to contrastive and natural claims, on two CPU cores. docs/results.md has its scores.
model: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
train_data:
  - vitaminc:test # It is training data here, so never report on it.
  - covidfact:train
  - scifact_sent:train
  - climate_fever_sent:train:two-way
  - cg2c:train
shares: [32, 30, 12, 19, 7]
mixed_rows: 2400
two_way_share: 0.5
teacher: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli # The starting model, so that it keeps what it knows.
teacher_weight: 0.3
neutralization: none
freeze_layers: 18
output_dir: runs/robust_cpu
num_train_epochs: 1
per_device_train_batch_size: 8
learning_rate: 2e-5
save_steps: 100
