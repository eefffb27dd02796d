# The default of prefinetune_cv.py: the model-written starter set, which needs no data download.
model: google/flan-t5-small
train_data: [starter]
eval_data: [starter]
output_dir: runs/starter
num_train_epochs: 1
per_device_train_batch_size: 16
learning_rate: 1e-4
