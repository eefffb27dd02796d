"""Give-away phrases and the weights that cancel them. Nothing here imports torch."""
