# NKT+EL on the whole corpus (4,187,128 rows), with the paper's ten random negatives. It downloads 2 GB, and wants a GPU.
# For mined negatives, name the sources instead:
#   --train_data fever_sent mnli pubhealth scifact_sent/rationales --mined_negatives 5
# To publish it, add: --push_to_hub --hub_model_id YOUR_NAME/nkt-el
task: evidence_learning
model: google/flan-t5-base
train_data: [el]
eval_data:
  - mnli:validation
  - fever_sent:validation:two-way
  - pubhealth:test:two-way
  - mnli:test
  - covidfact:test
output_dir: runs/el
num_train_epochs: 1
per_device_train_batch_size: 128
learning_rate: 3e-4
save_steps: 2000
resume_from_checkpoint: last
