"""Prompts, checkpoints and forward passes, shared by training and inference."""
