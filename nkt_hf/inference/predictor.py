"""Score claims against their evidence with the model alone, and evaluate or calibrate it."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from datasets import Dataset
from scipy.special import softmax
from transformers import PreTrainedTokenizerBase

from nkt_hf.data import schema
from nkt_hf.documents.languages import ENGLISH_ONLY, is_surely_not_english
from nkt_hf.documents.sentences import has_several_sentences
from nkt_hf.errors import DataError, OptionError, RowError
from nkt_hf.inference.ranker import EvidenceRanker
from nkt_hf.inference.reader import PairReader, Row, ScoredRow
from nkt_hf.inference.verdicts import Verdict, checked_threshold
from nkt_hf.labels import CLAIM_VERIFICATION, LABELS, NOT_SUPPORTED, SUPPORTS, label_system
from nkt_hf.models import defaults
from nkt_hf.models.adapters import Model
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.record_lookup import attach_record
from nkt_hf.models.registry import backbone_of
from nkt_hf.models.scorer import Scorer
from nkt_hf.models.typical_rows import typical_prompts
from nkt_hf.progress import tracked
from nkt_hf.retrieval.long_evidence import SELECT, Selector
from nkt_hf.retrieval.scores import Encoder
from nkt_hf.spans import likely_spans
from nkt_hf.stats.assessment import Assessment
from nkt_hf.stats.calibration import fit_offsets

logger = logging.getLogger(__name__)

_DECODED_AT_ONCE = 512


class Predictor(PairReader):
    """The part of `Verifier` that scores claim and evidence pairs. See there for the arguments."""

    task = CLAIM_VERIFICATION
    default_model = defaults.VERIFIER
    _progress_title = "Verifying"

    def __init__(
        self,
        model: Model,
        tokenizer: PreTrainedTokenizerBase,
        record: ModelRecord | None = None,
        *,
        threshold: float = 0.0,
        long_evidence: str = SELECT,
        evidence_encoder: str | Encoder | None = None,
        evidence_ranker: str | PathLike[str] | EvidenceRanker | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model, tokenizer, record, **options)
        self.threshold = checked_threshold(threshold)
        self.selector = Selector(long_evidence, evidence_encoder, evidence_ranker, model.device)
        self._has_warned = False
        self._has_pointed_to_texts = False
        if self.record.is_supported_or_not:
            logger.warning("This model answers supported or not, so a claim that is false gets not_enough_info.")
        elif len(self.record.label_words) < len(self.record.labels):
            logger.warning("This model has no class for not_enough_info, so it answers every claim as two-way.")

    def predict(
        self,
        claims: str | Sequence[str],
        evidence: str | Sequence[str | Sequence[str]] | None = None,
        num_labels: int | Sequence[int] = 3,
    ) -> list[Verdict]:
        """Return a verdict for each claim, in order. One with no evidence is marked `unsure`.

        Args:
            claims: The claims. A single string is one claim.
            evidence: A text or a list of sentences for each claim. A single string is the evidence of every claim.
            num_labels: 2 to choose between supports and refutes, or 3 to allow not_enough_info; or one for each claim.
                A model that answers supported or not takes no notice of it.

        Example:
            >>> verifier = nkt_hf.Verifier.from_pretrained()
            >>> [verdict] = verifier.predict(["Mars has no moons."], ["Mars has two moons."], num_labels=2)
            >>> list(verdict.probabilities)
            ['supports', 'refutes']
        """
        rows = as_rows(claims, evidence, num_labels)
        return list(self.stream(rows, total=len(rows)))

    def stream(self, rows: Iterable[Row | Mapping[str, Any]], total: int | None = None) -> Iterator[Verdict]:
        """Yield a verdict for each row, in order, holding a few thousand rows at a time.

        A row is a dict with `claim`, `evidence` and perhaps `num_labels`, or a tuple of the three.

        Example:
            >>> rows = nkt_hf.load("starter", "validation", streaming=True)
            >>> sum(1 for verdict in nkt_hf.Verifier.from_pretrained().stream(rows))
            80
        """
        checked = (self.checked_language(as_row(row, number), number) for number, row in enumerate(rows))
        for scored in self._read(map(self._noting_texts, checked), total):
            if not scored.has_evidence:
                self.warn_of_no_evidence()
            yield self._verdict(scored)

    def checked_language(self, row: Row, number: int = 0) -> Row:
        """Refuse a row that is surely in a language that the model does not read."""
        claim, evidence, _ = row
        if self.english_only and is_surely_not_english(claim, evidence):
            raise RowError(number, f"The claim or its evidence {ENGLISH_ONLY}", claim)
        return row

    def _noting_texts(self, row: Row) -> Row:
        """Warn once of a claim with several sentences. A model often supports it if most of them are true."""
        if not self._has_pointed_to_texts and has_several_sentences(row[0]):
            logger.warning(
                "A claim has several sentences, and one false sentence among true ones is often missed. "
                "Verifier.check_text and `nkt check` give each sentence its own verdict."
            )
            self._has_pointed_to_texts = True
        return row

    def _ask(self, rows: list[Row]) -> list[Verdict]:
        return list(map(self._verdict, self._read(rows, len(rows))))

    def warn_of_no_evidence(self) -> None:
        if not self._has_warned:
            logger.warning(
                "A claim has no evidence, so its verdict is the model's guess. Give its evidence, or documents that "
                "bear on it."
            )
        self._has_warned = True

    def _verdict(self, scored: ScoredRow) -> Verdict:
        size = scored.num_labels
        logits = self.record.shifted(scored.logits, size)
        if self.record.is_supported_or_not:  # In either label system, the last label has the logit of "not".
            logits, size = np.array([logits[SUPPORTS], -np.inf, logits[size - 1]]), len(LABELS)
        verdict = Verdict.from_logits(logits, size, scored.truncated, self.record.temperature, self.threshold)
        if scored.marks and verdict.label != LABELS[SUPPORTS]:
            claim, words, token_logits = scored.marks
            unsupported = 1 - softmax(token_logits, 1)[:, SUPPORTS]
            spans = likely_spans(claim, words, unsupported, backbone_of(self.model).span_threshold)
            verdict = replace(verdict, spans=spans)
        if scored.selected:
            verdict = verdict.citing(*scored.selected)
        return verdict if scored.has_evidence else replace(verdict, unsure=True)

    def assess(self, rows: Dataset) -> Assessment:
        """Answer labelled rows, each in its own label system."""
        gold, sizes = schema.verification_labels(rows)
        if not len(gold):
            raise DataError("There are no rows to score.")
        claims, evidence = schema.claims_and_evidence(rows)
        scored_rows = list(self._read(zip(claims, evidence, sizes.tolist(), strict=True), len(rows)))
        logits = np.array([scored.logits for scored in scored_rows])
        truncated = np.array([scored.truncated for scored in scored_rows])
        return Assessment(
            gold, sizes, schema.groups(rows), logits, truncated, self.record.temperature, self.record.offsets
        )

    def evaluate(self, rows: Dataset) -> dict[str, Any]:
        """Return accuracy and F1 with intervals, the majority baseline, and calibration, for labelled rows.

        Example:
            >>> scores = nkt_hf.Verifier.from_pretrained().evaluate(nkt_hf.load("starter", "validation"))
            >>> scores["rows"], scores["majority_accuracy"]
            (80, 0.45)
        """
        return self.assess(rows).scores()

    def outside_label_system(self, rows: Dataset) -> float:
        """Return the share of rows whose first token, decoded freely, is no label of their system (NKT 5.4).

        Example:
            >>> verifier = nkt_hf.Verifier.from_pretrained("google/flan-t5-small")
            >>> 0 <= verifier.outside_label_system(nkt_hf.load("starter", "validation")) <= 1
            True
        """
        if not self.model.can_generate():
            raise OptionError("A classifier does not decode, so it cannot answer outside its labels.")
        _, sizes = schema.verification_labels(rows)
        claims, evidence = schema.claims_and_evidence(rows)
        prompts = self.prompter.encode(claims, evidence, sizes.tolist()).input_ids
        whole_vocabulary = Scorer(
            self.model, None, self.scorer.precision, self.scorer.batch_size, typical=typical_prompts(self.prompter)
        )
        tokens: list[int] = []
        for start in tracked(range(0, len(prompts), _DECODED_AT_ONCE), "Decoding", "batches"):
            tokens += whole_vocabulary.logits(prompts[start : start + _DECODED_AT_ONCE]).argmax(axis=1).tolist()
        label_ids = self.prompter.label_ids()
        return float(np.mean([token not in label_ids[:size] for token, size in zip(tokens, sizes, strict=True)]))

    def calibrate(self, rows: Dataset, offsets: bool = False) -> float:
        """Fit the temperature on labelled rows that were not trained on, and return it. The model keeps it.

        Args:
            rows: Rows like those that will be verified, best from several sources.
            offsets: Also fit an offset for each label of each label system that the rows have. Unlike a temperature,
                that changes verdicts. Every source then counts the same, and within it every label.

        Example:
            >>> verifier = nkt_hf.Verifier.from_pretrained()
            >>> verifier.calibrate(nkt_hf.load("starter", "validation")) == verifier.record.temperature
            True
        """
        found = self.assess(rows)
        if self.record.is_supported_or_not:
            found = replace(found, gold=np.where(found.gold == SUPPORTS, SUPPORTS, NOT_SUPPORTED))
        if offsets:
            temperature, fitted = fit_offsets(found.logits, found.sizes, found.gold, schema.source_codes(rows))
            self.record = replace(self.record, temperature=temperature, offsets=fitted)
        else:
            self.record = replace(self.record, temperature=found.best_temperature())
        attach_record(self.model, self.record)
        return self.record.temperature


def as_rows(claims: str | Sequence[str], evidence: Any, num_labels: int | Sequence[int]) -> list[Row]:
    claims = [claims] if isinstance(claims, str) else list(claims)
    texts = [evidence] * len(claims) if evidence is None or isinstance(evidence, str) else list(evidence)
    sizes = list(num_labels) if isinstance(num_labels, Iterable) else [num_labels] * len(claims)
    for name, values in (("evidence", texts), ("num_labels", sizes)):
        if len(values) != len(claims):
            raise DataError(f"Got {len(claims)} claims and {len(values)} values of {name}. Give one for each claim.")
    return [as_row(row, number) for number, row in enumerate(zip(claims, texts, sizes, strict=True))]


def as_row(row: Any, number: int = 0) -> Row:
    """Check one claim's arguments, and join evidence that is a list of sentences."""
    if isinstance(row, Mapping) and {"claim", "evidence"} <= row.keys():
        row = row["claim"], row["evidence"], row.get("num_labels", 3)
    if not isinstance(row, tuple) or len(row) != 3:
        raise DataError(f"Row {number}: each row must be a dict with a 'claim' and its 'evidence', not {row!r:.60}.")
    claim, evidence, num_labels = row
    if isinstance(evidence, list | tuple) and all(isinstance(sentence, str) for sentence in evidence):
        evidence = " ".join(evidence)
    evidence = "" if evidence is None else evidence
    if not isinstance(claim, str) or not isinstance(evidence, str):
        kinds = f"{type(claim).__name__} and {type(evidence).__name__}"
        raise DataError(f"Row {number}: the claim and the evidence must be text, and are {kinds}.")
    return claim, evidence, len(label_system(num_labels))
