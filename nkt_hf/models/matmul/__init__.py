"""Faster CPU kernels for linear layers.

`routing` works for any model, also in training. The other modules are for inference on packed rows.
"""
