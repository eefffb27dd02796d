"""The published datasets: their loading scripts' base, their downloads and their export."""
