"""Decoder-only language models, such as Llama, SmolLM and GPT-2. The answer is the token that follows the prompt."""
