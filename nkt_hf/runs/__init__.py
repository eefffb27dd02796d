"""Run a verifier over a table, resume after an interruption, and write the results."""
