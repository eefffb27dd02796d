"""Sequence-to-sequence models, such as T5, BART and T5Gemma. The answer is the decoder's first token."""
