"""Build and tokenize the prompts of a language model, whose answer is one token."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import BatchEncoding, PreTrainedTokenizerBase

from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.labels import SUPPORTED_OR_NOT
from nkt_hf.models.backbone import Encoded, check_trainable
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.tokenizing import Cleaner, readable_part, refuse_empty, tokens_to_cut
from nkt_hf.text import without_surrogates

# T5's vocabulary lacks these characters, and "p <unk> 0.05" loses the direction of the comparison.
_SPELLED = {
    "<": " less than ", "≤": " at most ", "≥": " at least ", "≠": " is not ", "±": " plus or minus ",
    "~": " about ", "≈": " about ", "×": " x ", "−": "-", "{": "(", "}": ")", "`": "'",
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "μ": "u", "µ": "u",
}  # fmt: skip


class _Speller(dict[int, str]):
    """A table for `str.translate` that respells the characters that a tokenizer does not know."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.tokenizer = tokenizer

    def __missing__(self, code: int) -> str:
        char = without_surrogates(chr(code))
        if self.tokenizer.unk_token_id in self.tokenizer.encode(char, add_special_tokens=False):
            unaccented = "".join(c for c in unicodedata.normalize("NFD", char) if not unicodedata.combining(c))
            char = _SPELLED.get(char, unaccented)
        self[code] = char
        return char


class TemplatePrompter:
    """Fills the record's template with a claim and its evidence. Decoder-only models use a subclass.

    Attributes:
        before, after: Text that stands around every prompt, such as a chat template's.
    """

    before = after = ""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, record: ModelRecord) -> None:
        if not (record.templates and (record.label_words.keys() == set(record.labels) or record.is_supported_or_not)):
            raise OptionError(
                f"This model's record needs templates, and a word for each of {', '.join(record.labels)}."
            )
        self.tokenizer = tokenizer
        self.record = record
        self._speller = _Speller(tokenizer)
        self._cleaner = Cleaner(tokenizer)

    def label_ids(self) -> list[int]:
        """Return the token of each label's word, in the order of the labels."""
        if self.record.is_supported_or_not:
            return self._supported_or_not_ids()
        words = [self.record.label_words[label] for label in self.record.labels]
        ids = self.answer_tokens(words)
        if any(len(tokens) != 1 for tokens in ids) or len({tokens[0] for tokens in ids}) < len(ids):
            raise CheckpointError(
                f"Each of the label words {words} must be one token of its own, and this tokenizer makes them {ids}. "
                "Choose others with record=nkt_hf.ModelRecord(label_words=...)."
            )
        return [tokens[0] for tokens in ids]

    def _supported_or_not_ids(self) -> list[int]:
        """Both other labels get the token of "not". Each word's first token counts, since T5 writes "0" as two."""
        words = [self.record.label_words[label] for label in SUPPORTED_OR_NOT]
        supported, other = (tokens[:1] for tokens in self.answer_tokens(words))
        if not supported or not other or supported == other:
            raise CheckpointError(f"Each of the label words {words} must start with a token of its own.")
        return supported + other + other

    def targets(self, labels: np.ndarray) -> np.ndarray:
        """Each row's target is one token: its label's word."""
        check_trainable(self.record)
        return np.array(self.label_ids())[labels, None]

    def encode(
        self, claims: Sequence[str], evidence: Sequence[str], num_labels: Sequence[int], first_row: int = 0
    ) -> Encoded:
        cleaned = [self._clean(claim) for claim in claims]
        refuse_empty(cleaned, first_row)
        evidence = [readable_part(text, self._clean, self.tokenizer, self.record.max_length) for text in evidence]
        rows = list(zip(cleaned, evidence, num_labels, strict=True))
        if not rows:
            return Encoded([], [])
        input_ids = self.tokenize([self._prompt(*row) for row in rows])["input_ids"]
        truncated = [len(ids) > self.record.max_length for ids in input_ids]
        for index, row in enumerate(rows):
            if truncated[index]:
                input_ids[index] = self._cut(*row, claims[index], first_row + index)
        return Encoded(input_ids, truncated)

    def answer_tokens(self, words: list[str]) -> list[list[int]]:
        """Return the tokens of each word as the model would answer it."""
        return self.tokenizer(text_target=words, add_special_tokens=False)["input_ids"]

    def tokenize(self, prompts: list[str], **options: Any) -> BatchEncoding:
        return self.tokenizer(prompts, return_attention_mask=False, verbose=False, **options)

    def _clean(self, text: str) -> str:
        return self._cleaner(text.translate(self._speller))

    def _prompt(self, claim: str, evidence: str, num_labels: int) -> str:
        return self.before + self.record.prompt(claim, evidence, num_labels) + self.after

    def _cut(self, claim: str, evidence: str, num_labels: int, as_given: str, number: int) -> list[int]:
        """Return the tokens of an overlong prompt, with the end of its evidence truncated.

        `as_given`, the original claim, and the row's `number` are used only in the error message.
        """
        start = len(self.before) + self.record.evidence_start(claim, num_labels)
        end = start + len(evidence)
        encoding = self.tokenize([self._prompt(claim, evidence, num_labels)], return_offsets_mapping=True)
        ids, offsets = encoding["input_ids"][0], encoding["offset_mapping"][0]
        in_evidence = [position for position, (_, token_end) in enumerate(offsets) if start < token_end <= end]
        del ids[tokens_to_cut(len(ids), in_evidence, self.record.max_length, as_given, number)]
        return ids
