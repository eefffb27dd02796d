# NKT+CV on the whole corpus (547,187 rows), from download to push. It downloads 2 GB, and wants a GPU.
# It has our defaults. For the paper's own method, use cv_paper.
# To publish it, add: --push_to_hub --hub_model_id YOUR_NAME/nkt-cv
model: google/flan-t5-base
train_data: [cv] # cv/small skips the Wikipedia dump; cv/nkt adds SciFact dev, as the paper does.
eval_data:
  - fever_sent:validation:two-way
  - fever_symmetric:validation
  - covidfact:test
  - foolmetwice:validation
  - creak:validation
neutralization: probe # The best weights measured, but within noise. The paper's are nkt.
two_way_share: 0.2 # The paper has 0, which leaves every two-way row in health or science.
long_evidence: cut # As in the paper.
output_dir: runs/cv
num_train_epochs: 1
per_device_train_batch_size: 128
learning_rate: 3e-4
save_steps: 1000
resume_from_checkpoint: last
