"""Give a classifier a claim and its evidence: as a pair of texts, or in the prompt that it was trained on."""

from collections.abc import Sequence

import numpy as np
from transformers import BatchEncoding, PreTrainedConfig, PreTrainedTokenizerBase

from nkt_hf.errors import CheckpointError, RowError
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.models.backbone import Encoded, check_trainable
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.tokenizing import Cleaner, check_window, readable_part, refuse_empty, tokens_to_cut

# The ids of labels that have no class. `Classifier.label_logits` gives them a logit of 0, and a very low logit.
ZERO_LOGIT, NO_CLASS = -2, -1


class PairPrompter:
    """Tokenizes (evidence, claim) for a verifier, as in NLI, and (claim, passage) for a ranker, as in retrieval."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, record: ModelRecord, config: PreTrainedConfig) -> None:
        check_window(record.max_length, config, tokenizer)
        self.tokenizer = tokenizer
        self.record = record
        self._classes = {name: int(index) for index, name in config.id2label.items()}
        self._clean = Cleaner(tokenizer)

    def label_ids(self) -> list[int]:
        """Return the class of each label. A cross-encoder has one logit, so its negative label gets a logit of 0."""
        names = self.record.label_words
        if unknown := set(names.values()) - self._classes.keys():
            raise CheckpointError(f"The model's record names the class {unknown.pop()!r}, which its config lacks.")
        missing = ZERO_LOGIT if self.record.task == EVIDENCE_LEARNING else NO_CLASS
        return [self._classes[names[label]] if label in names else missing for label in self.record.labels]

    def targets(self, labels: np.ndarray) -> np.ndarray:
        """Each row's target is its label's index, since the loss is taken over the labels' logits."""
        check_trainable(self.record)
        has_no_class = np.array(self.label_ids())[labels] == NO_CLASS
        if has_no_class.any():
            known = " and ".join(self.record.label_words)
            raise RowError(int(has_no_class.argmax()), f"the model has classes for {known} only.")
        return labels.astype(np.int64)

    def encode(
        self, claims: Sequence[str], evidence: Sequence[str], num_labels: Sequence[int], first_row: int = 0
    ) -> Encoded:
        cleaned = [self._clean(claim) for claim in claims]
        refuse_empty(cleaned, first_row)
        evidence = [readable_part(text, self._clean, self.tokenizer, self.record.max_length) for text in evidence]
        if not cleaned:
            return Encoded([], [])
        encoding = self.tokenizer(
            *self._texts(cleaned, evidence, num_labels), return_attention_mask=False, verbose=False
        )
        input_ids, token_type_ids = encoding["input_ids"], encoding.get("token_type_ids")

        truncated = [len(ids) > self.record.max_length for ids in input_ids]
        for row in np.flatnonzero(truncated).tolist():
            in_evidence = self._evidence_tokens(encoding, row, cleaned[row], evidence[row], num_labels[row])
            cut = tokens_to_cut(len(input_ids[row]), in_evidence, self.record.max_length, claims[row], first_row + row)
            del input_ids[row][cut]
            if token_type_ids:
                del token_type_ids[row][cut]
        return Encoded(input_ids, truncated, token_type_ids)

    def _texts(self, claims: list[str], evidence: list[str], num_labels: Sequence[int]) -> tuple[list[str], ...]:
        """Return each row's first text and, unless the prompt holds the claim, its second."""
        if not self.record.templates:
            return (claims, evidence) if self.record.task == EVIDENCE_LEARNING else (evidence, claims)
        prompts = list(map(self.record.prompt, claims, evidence, num_labels))
        return (prompts,) if "{claim}" in self.record.template(num_labels[0]) else (prompts, claims)

    def _evidence_tokens(self, encoding: BatchEncoding, row: int, claim: str, evidence: str, size: int) -> list[int]:
        """Return the positions of a row's evidence."""
        sides = encoding.sequence_ids(row)
        if not self.record.templates:
            evidence_side = 1 if self.record.task == EVIDENCE_LEARNING else 0
            return [position for position, side in enumerate(sides) if side == evidence_side]
        start = self.record.evidence_start(claim, size)
        offsets = enumerate(encoding.encodings[row].offsets)
        return [position for position, (_, end) in offsets if sides[position] == 0 and 0 < end - start <= len(evidence)]
