"""Sequence classifiers: NLI models, cross-encoders, and encoders that are given a new head. The answer is a class."""
