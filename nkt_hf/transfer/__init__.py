"""The grid of sources by targets and the map of domains (Pan et al.), with their reports."""
