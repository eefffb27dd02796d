# The default of prefinetune_el.py: the model-written starter set, which needs no data download.
task: evidence_learning
model: google/flan-t5-small
train_data: [starter]
eval_data: [starter]
negatives: 2
output_dir: runs/starter_el
num_train_epochs: 1
per_device_train_batch_size: 16
learning_rate: 3e-4
