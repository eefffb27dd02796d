# The default of finetune.py: a gentle pass over a small target dataset. Add --model, --train_data and --eval_data.
output_dir: runs/finetuned
num_train_epochs: 3
per_device_train_batch_size: 16
learning_rate: 1e-4
