"""Load models and ask them about claims.

What differs between kinds of model is in `seq2seq`, `causal` and `classifier`, behind the protocol of `backbone`.
"""
