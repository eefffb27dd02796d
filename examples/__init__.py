"""The example scripts and their recipes. They are installed as `nkt_hf.examples`."""
