"""Whole jobs, from data to a scored checkpoint."""
