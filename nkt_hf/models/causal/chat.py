"""Prompt a decoder-only model: in the user turn of its chat template, or as plain text to continue."""

from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerBase

from nkt_hf.errors import CheckpointError
from nkt_hf.models.prompts import TemplatePrompter
from nkt_hf.models.record import ModelRecord

ANSWER_CUE = "\nAnswer:"
_QUESTION = "NKT_PROMPT"
# Some chat templates print today's date, which would change the prompt every day. This macro fixes the date.
_FIXED_DATE = (
    "{% macro strftime_now(format) %}"
    "{{ format | replace('%Y', '2025') | replace('%m', '01') | replace('%d', '01') "
    "| replace('%B', 'January') | replace('%b', 'Jan') }}"
    "{% endmacro %}"
)


class ChatPrompter(TemplatePrompter):
    """Ends each prompt just before the token of its answer."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, record: ModelRecord) -> None:
        super().__init__(tokenizer, record)
        self._start_ids: list[int] = []
        if tokenizer.chat_template:
            self._read_chat_template()
        else:
            self.after = ANSWER_CUE
            self._space_first = True
            # Keep the BOS token if the tokenizer adds one. An EOS token would end the text before the answer.
            if tokenizer.encode("text")[0] == tokenizer.bos_token_id:
                self._start_ids = [tokenizer.bos_token_id]

    def _read_chat_template(self) -> None:
        """Find the text that the template puts around the user turn, and whether a space precedes the answer."""
        question = [{"role": "user", "content": _QUESTION}]
        asked = self._render(question, add_generation_prompt=True).rstrip(" ")  # A space is part of the next token.
        if asked.count(_QUESTION) != 1:
            raise CheckpointError(
                f"The chat template of {self.tokenizer.name_or_path} does not show the user's message. Mend it, or "
                "set tokenizer.chat_template = None."
            )
        self.before, self.after = asked.split(_QUESTION)
        answered = self._render([*question, {"role": "assistant", "content": "Yes"}])
        self._space_first = answered.startswith(f"{asked} ")

    def _render(self, messages: list[dict[str, str]], **options: Any) -> str:
        template = _FIXED_DATE + self.tokenizer.get_chat_template()
        # The answer must come first, with no reasoning before it.
        return self.tokenizer.apply_chat_template(
            messages, chat_template=template, tokenize=False, enable_thinking=False, **options
        )

    def answer_tokens(self, words: list[str]) -> list[list[int]]:
        """Tokenize each word after a prompt, since "Yes" and " Yes" are different tokens.

        Use the template's spacing, unless only the other spacing makes each word one token.
        """
        spaced, unspaced = self._tokens_after_prompt(words, " "), self._tokens_after_prompt(words, "")
        choices = [spaced, unspaced] if self._space_first else [unspaced, spaced]
        return next((ids for ids in choices if all(len(tokens) == 1 for tokens in ids)), choices[0])

    def _tokens_after_prompt(self, words: list[str], gap: str) -> list[list[int]]:
        prompt = self.before + "text" + self.after
        prompt_ids, *answered = self.tokenize([prompt, *(prompt + gap + word for word in words)])["input_ids"]
        length = len(prompt_ids)
        return [ids[length:] if ids[:length] == prompt_ids else [] for ids in answered]

    def tokenize(self, prompts: list[str], **options: Any) -> BatchEncoding:
        """Add no special tokens, because a chat template already contains them."""
        encoding = super().tokenize(prompts, add_special_tokens=False, **options)
        for ids in encoding["input_ids"]:
            ids[:0] = self._start_ids
        for offsets in encoding.get("offset_mapping", ()):
            offsets[:0] = [(0, 0)] * len(self._start_ids)
        return encoding
