"""The matrix products of linear layers, by the quickest kernels that the CPU has.

`routing` serves any model, also in training. The other modules serve the packed paths when they score.
"""
