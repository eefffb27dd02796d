"""The weighted trainer (NKT Eq. 7) and what it writes."""
