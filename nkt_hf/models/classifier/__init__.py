"""Sequence classifiers: NLI models, cross-encoders, and encoders that are given a new head. The answer is a class."""

from nkt_hf.models.classifier.backbone import Classifier

__all__ = ["Classifier"]
