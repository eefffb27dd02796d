# NKT+CV+L by the paper's own method: its corpus, Eqs. 4-6 as written, and no row shown in another label system.
# The paper gives no model size, prompt or optimizer settings. docs/papers.md lists what else is our choice.
# It downloads 2 GB, and wants a GPU.
model: google-t5/t5-base
train_data: [cv/nkt] # This has SciFact dev, so do not score the model on SciFact.
eval_data:
  - fever_sent:validation:two-way
  - creak:validation
  - covidfact:test
neutralization: nkt
target: uniform
two_way_share: 0
long_evidence: cut
output_dir: runs/cv_paper
num_train_epochs: 1
per_device_train_batch_size: 128
learning_rate: 3e-4
save_steps: 1000
resume_from_checkpoint: last
