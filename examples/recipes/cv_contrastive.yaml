# NKT+CV on claims that differ from a true one by a word, sized for a CPU. docs/results.md has its scores.
model: google/flan-t5-base
train_data:
  - scifact_sent/rationales:train
  - vitaminc:test:two-way # It is training data here, so never report on it.
  - mnli/partial:train
shares: [38, 52, 10]
mixed_rows: 2200
validation_data: [scifact_sent:validation:two-way]
label_offsets: true # Most training rows are supported. The offsets keep the model from leaning that way.
eval_data: [covidfact:test]
neutralization: nkt
freeze_layers: 10
max_length: 256
output_dir: runs/cv_contrastive
num_train_epochs: 1
per_device_train_batch_size: 16
learning_rate: 3e-4
