"""One loading script per source. `nkt_hf.load` runs them, and a wheel holds them as `nkt_hf.dataset_scripts`."""
