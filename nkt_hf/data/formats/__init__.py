"""One module for each kind of table that users bring."""
