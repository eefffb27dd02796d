# robust_cpu on the full corpora, with every layer trained. It wants a GPU, and has not been run.
model: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
train_data:
  - vitaminc:train
  - covidfact:train
  - scifact_sent:train
  - climate_fever_sent:train:two-way
  - cg2c:train
shares: [88, 4.5, 1.5, 3, 3] # The small sources are each seen about three times.
mixed_rows: 200000
two_way_share: 0.5
teacher: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli # The starting model, so that it keeps what it knows.
teacher_weight: 0.3
neutralization: none
eval_data:
  - fever_symmetric:validation
  - foolmetwice:validation
  - healthver:validation:two-way
  - averitec:validation:two-way
  - covidfact:test
output_dir: runs/robust
num_train_epochs: 1
per_device_train_batch_size: 32
learning_rate: 5e-6
save_steps: 1000
