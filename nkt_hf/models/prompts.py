"""Turn claims and evidence into token ids. Only evidence is ever cut."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nkt_hf.errors import CheckpointError, DataError
from nkt_hf.models.record import ModelRecord

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

# T5's vocabulary lacks these, and "p <unk> 0.05" could as well mean the opposite.
_SPELLED = {
    "<": " less than ", "≤": " at most ", "≥": " at least ", "≠": " is not ", "±": " plus or minus ",
    "~": " about ", "≈": " about ", "×": " x ", "−": "-", "{": "(", "}": ")", "`": "'",
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "μ": "u", "µ": "u",
}  # fmt: skip


class _Speller(dict[int, str]):
    """A table for `str.translate` that respells the characters that a tokenizer does not know."""

    def __init__(self, tokenizer: "PreTrainedTokenizerBase") -> None:
        self.tokenizer = tokenizer

    def __missing__(self, code: int) -> str:
        char = "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)  # Half of an emoji, which no tokenizer takes.
        if self.tokenizer.unk_token_id in self.tokenizer.encode(char, add_special_tokens=False):
            unaccented = "".join(c for c in unicodedata.normalize("NFD", char) if not unicodedata.combining(c))
            char = _SPELLED.get(char, unaccented)
        self[code] = char
        return char


@dataclass(frozen=True)
class Encoded:
    """Token ids for some rows. `token_type_ids` are there for the classifiers that tell a pair apart by them."""

    input_ids: list[list[int]]
    truncated: list[bool]
    token_type_ids: list[list[int]] | None = None


def refuse_empty(claims: Iterable[str], first_row: int) -> None:
    for number, claim in enumerate(claims, first_row):
        if not claim:
            raise DataError(f"Row {number}: the claim is empty.")


def no_room(number: int, claim: str, tokens: int, max_length: int) -> DataError:
    return DataError(
        f"Row {number}: the claim {claim[:40]!r}... and the prompt take {tokens} tokens, which leaves no room for "
        f"evidence within max_length={max_length}. Shorten the claim, or raise max_length."
    )


class Prompter:
    """Writes the prompts of one model."""

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", record: ModelRecord) -> None:
        self.tokenizer, self.record = tokenizer, record
        self._speller = _Speller(tokenizer)

    def label_ids(self) -> list[int]:
        """Return the token of each label's word, in the order of the labels."""
        words = [self.record.label_words[label] for label in self.record.labels]
        ids = self.tokenizer(text_target=words, add_special_tokens=False)["input_ids"]
        if any(len(tokens) != 1 for tokens in ids) or len({tokens[0] for tokens in ids}) < len(ids):
            raise CheckpointError(
                f"Each of the label words {words} must be one token of its own, and this tokenizer makes them {ids}. "
                "Choose others with ModelRecord(label_words=...)."
            )
        return [tokens[0] for tokens in ids]

    def encode(
        self, claims: Sequence[str], evidence: Sequence[str], num_labels: Sequence[int], first_row: int = 0
    ) -> Encoded:
        """Tokenize a batch. Errors count the rows from `first_row`."""
        rows = [
            (claim.translate(self._speller).strip(), text.translate(self._speller).strip(), size)
            for claim, text, size in zip(claims, evidence, num_labels, strict=True)
        ]
        refuse_empty((claim for claim, _, _ in rows), first_row)
        input_ids = self._tokenize([self.record.prompt(*row) for row in rows])["input_ids"] if rows else []
        truncated = [len(ids) > self.record.max_length for ids in input_ids]
        for index, row in enumerate(rows):
            if truncated[index]:
                input_ids[index] = self._cut(*row, first_row + index)
        return Encoded(input_ids, truncated)

    def _cut(self, claim: str, evidence: str, num_labels: int, number: int) -> list[int]:
        """Return the prompt's tokens, less as many of the evidence's last as it is too long."""
        start = len(self.record.template(num_labels).partition("{evidence}")[0].format(claim=claim))
        encoding = self._tokenize(self.record.prompt(claim, evidence, num_labels), return_offsets_mapping=True)
        ids = encoding["input_ids"]
        inside = [i for i, (_, end) in enumerate(encoding["offset_mapping"]) if start < end <= start + len(evidence)]
        excess = len(ids) - self.record.max_length
        if excess >= len(inside):
            raise no_room(number, claim, len(ids) - len(inside), self.record.max_length)
        return ids[: inside[-excess]] + ids[inside[-1] + 1 :]

    def _tokenize(self, text: str | list[str], **options: Any) -> Any:
        # A "</s>" in a claim is text, and must not end the prompt.
        return self.tokenizer(text, split_special_tokens=True, return_attention_mask=False, verbose=False, **options)
