"""Decoder-only language models, such as Llama, SmolLM and GPT-2. The answer is the token that follows the prompt."""

from nkt_hf.models.causal.backbone import CausalLM

__all__ = ["CausalLM"]
