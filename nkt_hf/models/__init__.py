"""Load models, and compute their logits for claims and evidence.

What differs between kinds of model is in `seq2seq`, `causal` and `classifier`, behind the protocol of `backbone`.
"""
