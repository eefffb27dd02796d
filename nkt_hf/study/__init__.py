"""Studies of many models: the transfer grid, claim generation and the map of domains."""
