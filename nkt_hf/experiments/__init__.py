"""The import paths of the examples of release 0.1.0. New code uses `nkt_hf.job` and `nkt_hf.cli`."""
