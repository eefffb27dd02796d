"""Checking claims with a trained model."""
