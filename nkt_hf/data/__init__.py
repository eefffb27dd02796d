"""Rows and corpora. `files` reads and writes users' tables, and `catalog` loads the published datasets."""
