"""Modules for `evaluate.load`. `nkt_hf.metric_path` finds them."""
