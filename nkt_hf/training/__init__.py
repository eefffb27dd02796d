"""The trainers of NKT Eq. 7, for every backbone."""
