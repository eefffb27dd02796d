"""Other people's checkers, which have no record: how their makers ask them. Each answers supported or not."""

import logging
from pathlib import Path
from typing import NamedTuple

from transformers import PreTrainedConfig

from nkt_hf.labels import LABEL_SYSTEMS, SUPPORTED_OR_NOT
from nkt_hf.models.record import ModelRecord

logger = logging.getLogger(__name__)


class _Format(NamedTuple):
    """`answers` has that for supported, and then the other: a generator's words, or the indices of classes."""

    template: str
    answers: tuple[str, str] | tuple[int, int]
    max_length: int
    marks_spans: bool = False


_FACTCG = (
    '{evidence}\n\nChoose your answer: based on the paragraph above can we conclude that "{claim}"?\n\n'
    "OPTIONS:\n- Yes\n- No\nI think the answer is "
)
_LETTUCE = _Format("Summarize the following text:\npassage 1: {evidence}\noutput:", (0, 1), 4096, marks_spans=True)
_FORMATS = {
    "lytang/MiniCheck-Flan-T5-Large": _Format("predict: {evidence}</s>{claim}", ("1", "0"), 2048),
    "lytang/MiniCheck-RoBERTa-Large": _Format("{evidence}</s>{claim}", (1, 0), 512),
    "lytang/MiniCheck-DeBERTa-v3-Large": _Format("{evidence}[SEP]{claim}", (1, 0), 2048),
    "yaxili96/FactCG-DeBERTa-v3-Large": _Format(_FACTCG, (1, 0), 2048),
    "google/t5_xxl_true_nli_mixture": _Format("premise: {evidence} hypothesis: {claim}", ("1", "0"), 512),
    # "lettucedect" is the makers' own spelling.
    "KRLabsOrg/lettucedect-base-modernbert-en-v1": _LETTUCE,
    "KRLabsOrg/lettucedect-large-modernbert-en-v1": _LETTUCE,
    "KRLabsOrg/tinylettuce-ettin-17m-en": _LETTUCE,
    "KRLabsOrg/tinylettuce-ettin-32m-en": _LETTUCE,
    "KRLabsOrg/tinylettuce-ettin-68m-en": _LETTUCE,
}
# The default prompt is one that these were trained on.
_FLAN = {f"flan-t5-{size}" for size in ("small", "base", "large", "xl", "xxl")}


def known_record(config: PreTrainedConfig) -> ModelRecord | None:
    """Return the record of a known checker, which was loaded by its Hub id or from a folder of the same name."""
    name = _repository_name(config.name_or_path)
    found = next((own for hub_id, own in _FORMATS.items() if _repository_name(hub_id) == name), None)
    if found is None:
        return None
    words = [answer if isinstance(answer, str) else config.id2label[answer] for answer in found.answers]
    return ModelRecord(
        templates=dict.fromkeys(LABEL_SYSTEMS.values(), found.template),
        label_words=dict(zip(SUPPORTED_OR_NOT, words, strict=True)),
        max_length=found.max_length,
        marks_spans=found.marks_spans,
    )


def warn_of_unknown_prompt(config: PreTrainedConfig, record: ModelRecord) -> None:
    """Warn if a generator gets the default prompt, and nothing says that it was trained on it."""
    is_plain = record.templates == ModelRecord().templates and not record.datasets
    if is_plain and config.name_or_path and _repository_name(config.name_or_path) not in _FLAN:
        logger.warning(
            "The prompt that %s was trained on is unknown, so it gets Flan's. If it was fine-tuned on another, its "
            "verdicts are wrong: give Verifier(model, tokenizer, record) a ModelRecord with that prompt.",
            config.name_or_path,
        )


def _repository_name(name: str) -> str:
    """Return a model's name without its owner, from a Hub id, a folder or a snapshot in the Hub's cache.

    >>> _repository_name("google/Flan-T5-small"), _repository_name("hub/models--google--flan-t5-small/snapshots/0fc9")
    ('flan-t5-small', 'flan-t5-small')
    """
    path = Path(name)
    folder = path.parents[1] if path.parent.name == "snapshots" else path
    return folder.name.rpartition("--")[2].casefold()
