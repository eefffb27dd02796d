"""Sequence-to-sequence models, such as T5, BART and T5Gemma. The answer is the decoder's first token."""

from nkt_hf.models.seq2seq.backbone import Seq2Seq

__all__ = ["Seq2Seq"]
