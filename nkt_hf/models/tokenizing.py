"""Cleaning and truncation that all prompters share."""

import re
from collections.abc import Callable, Iterable, Sequence

from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from nkt_hf.errors import OptionError, RowError
from nkt_hf.spans import NOWHERE, Range, realigned
from nkt_hf.text import without_superscripts, without_surrogates

_CHARACTERS_PER_TOKEN = 6
# Cutting a text mid-word changes its last tokens. This margin keeps those outside the window.
_SPARE_TOKENS = 128


class Cleaner:
    """Cleans a user's text. A literal `[SEP]` or `<|im_end|>` gets a space, so that it is not a special token."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        added = {token.content for token in tokenizer.added_tokens_decoder.values() if token.special}
        special = sorted(token for token in added.union(tokenizer.all_special_tokens) if len(token.strip()) > 1)
        self._special = re.compile("|".join(map(re.escape, special))) if special else None

    def __call__(self, text: str) -> str:
        text = without_superscripts(without_surrogates(text)).strip()
        if self._special is None:
            return text
        return self._special.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)


def claim_tokens(tokenizer: PreTrainedTokenizerBase, claims: Sequence[str]) -> list[list[Range]]:
    """Return the word of a claim that each of its tokens belongs to.

    A classifier's row ends with the claim and a separator, so the separator has the last entry, which is `NOWHERE`.
    """
    cleaned = list(map(Cleaner(tokenizer), claims))
    offsets = tokenizer(cleaned, add_special_tokens=False, return_offsets_mapping=True, verbose=False)["offset_mapping"]
    return [[*realigned(*own), NOWHERE] for own in zip(offsets, cleaned, claims, strict=True)]


def readable_part(text: str, clean: Callable[[str], str], tokenizer: PreTrainedTokenizerBase, max_length: int) -> str:
    """Return the cleaned text, or a start of it that fills the window, so that a long text is not tokenized whole."""
    enough_tokens = max_length + _SPARE_TOKENS
    size = _CHARACTERS_PER_TOKEN * enough_tokens
    while size < len(text):
        start = clean(text[:size])
        if len(tokenizer.encode(start, verbose=False)) > enough_tokens:
            return start
        size *= 2
    return clean(text)


def refuse_empty(claims: Iterable[str], first_row: int) -> None:
    for number, claim in enumerate(claims, first_row):
        if not claim:
            raise RowError(number, "the claim is empty.")


def tokens_to_cut(length: int, evidence: Sequence[int], max_length: int, claim: str, number: int) -> slice:
    """Return the slice at the end of the evidence to delete, so that a prompt of `length` tokens fits.

    `evidence` has the positions of the evidence tokens. `claim` and `number` are used only in the error message.
    """
    excess = length - max_length
    if excess >= len(evidence):
        raise RowError(
            number,
            f"the claim {claim[:40]!r}... and the prompt take {length - len(evidence)} tokens, which leaves no room "
            f"for evidence within max_length={max_length}. Shorten the claim, or raise max_length.",
            claim,
        )
    return slice(evidence[-excess], evidence[-1] + 1)


def window(config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase) -> int:
    """Return the most tokens that a model with a fixed number of positions can read."""
    positions = getattr(config.get_text_config(), "max_position_embeddings", None)
    return min(tokenizer.model_max_length, positions or tokenizer.model_max_length)


def check_window(max_length: int, config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase) -> None:
    most = window(config, tokenizer)
    has_fixed_positions = getattr(config, "position_biased_input", True)  # DeBERTa-v3's are only relative.
    if has_fixed_positions and max_length > most:
        raise OptionError(f"max_length is {max_length}, and this model reads at most {most} tokens.")
