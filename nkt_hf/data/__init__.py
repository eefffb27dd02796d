"""Rows: their schema, and the files, catalog and corpora that they come from."""
