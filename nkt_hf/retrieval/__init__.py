"""The first stage of ranking: an index that finds the likely passages for a claim."""
