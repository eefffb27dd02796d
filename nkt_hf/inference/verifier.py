"""Check claims against evidence or documents, and whole texts against their sources."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from nkt_hf.data import schema
from nkt_hf.documents.finding import Paths
from nkt_hf.documents.sentences import has_several_sentences
from nkt_hf.errors import DataError, OptionError, RowError
from nkt_hf.inference.checking import Checker
from nkt_hf.inference.grounding import Grounder
from nkt_hf.inference.ranker import EvidenceRanker
from nkt_hf.inference.reader import PairReader, Reading, Row
from nkt_hf.inference.relevance import MIN_SIMILARITY, relevant_passages
from nkt_hf.inference.text_checking import Sources, TextChecker, named_sources
from nkt_hf.inference.text_verdicts import TextVerdict
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import CLAIM_VERIFICATION, label_system
from nkt_hf.models import defaults
from nkt_hf.models.adapters import Model
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.record_lookup import attach_record
from nkt_hf.models.scorer import Scorer
from nkt_hf.models.tokenizing import refuse_empty
from nkt_hf.models.typical_rows import typical_prompts
from nkt_hf.progress import Progress, tracked, without_progress
from nkt_hf.retrieval.index import PassageIndex, as_encoder, checked_texts
from nkt_hf.retrieval.long_evidence import SELECT, Selector
from nkt_hf.retrieval.scores import Encoder
from nkt_hf.stats.assessment import Assessment
from nkt_hf.stats.calibration import fit_offsets

logger = logging.getLogger(__name__)

PASSAGES_READ = 3
_DECODED_AT_ONCE = 512
_TEXTS_AT_ONCE = 32


class Verifier(PairReader):
    """Says whether evidence supports or refutes a claim.

    Args:
        threshold: A verdict whose probability is below this is marked `unsure`.
        long_evidence: Of evidence that does not fit the window, `select` the sentences that bear on the claim, or `cut`
            its end as the papers do.
        evidence_encoder: A sentence-transformers model that selects beside BM25.
        evidence_ranker: An `EvidenceRanker`, or the name of one, that reorders their best sentences.

    The other arguments are `PairReader`'s.

    Example:
        >>> from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
        >>> model = AutoModelForSeq2SeqLM.from_pretrained("google/flan-t5-small")
        >>> verifier = nkt_hf.Verifier(model, AutoTokenizer.from_pretrained("google/flan-t5-small"), threshold=0.8)
        >>> verifier.record.label_words
        {'supports': 'Yes', 'refutes': 'No', 'not_enough_info': 'It'}
    """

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
        if not 0 <= threshold <= 1:
            raise OptionError(f"threshold is a probability, from 0 to 1, and not {threshold}.")
        super().__init__(model, tokenizer, record, **options)
        self.threshold = threshold
        self.selector = Selector(long_evidence, evidence_encoder, evidence_ranker, model.device)
        self._has_warned = False
        self._has_pointed_to_texts = False
        self._encoder: Encoder | None = None
        if len(self.record.label_words) < len(self.record.labels):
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

        Example:
            >>> verifier = nkt_hf.Verifier.from_pretrained()
            >>> [verdict] = verifier.predict(["Mars has no moons."], ["Mars has two moons."], num_labels=2)
            >>> list(verdict.probabilities)
            ['supports', 'refutes']
        """
        rows = _rows(claims, evidence, num_labels)
        return list(self.stream(rows, total=len(rows)))

    def stream(self, rows: Iterable[Row | Mapping[str, Any]], total: int | None = None) -> Iterator[Verdict]:
        """Yield a verdict for each row, in order, holding a few thousand rows at a time.

        A row is a dict with `claim`, `evidence` and perhaps `num_labels`, or a tuple of the three.

        Example:
            >>> rows = nkt_hf.load("starter", "validation", streaming=True)
            >>> sum(1 for verdict in nkt_hf.Verifier.from_pretrained().stream(rows))
            80
        """
        checked = (as_row(row, number) for number, row in enumerate(rows))
        for reading in self._read(map(self._noting_texts, checked), total):
            if not reading.has_evidence:
                self.warn_of_no_evidence()
            yield self._verdict(reading)

    def _noting_texts(self, row: Row) -> Row:
        """A model often passes several sentences if most of them are true."""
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

    def _verdict(self, reading: Reading) -> Verdict:
        logits = self.record.shifted(reading.logits, reading.num_labels)
        verdict = Verdict.from_logits(
            logits, reading.num_labels, reading.truncated, self.record.temperature, self.threshold
        )
        if reading.selected:
            verdict = verdict.citing(*reading.selected)
        return verdict if reading.has_evidence else replace(verdict, unsure=True)

    def check(
        self,
        claims: str | Sequence[str],
        documents: Paths | PassageIndex,
        num_labels: int | Sequence[int] = 3,
        *,
        top_k: int = PASSAGES_READ,
        ranker: EvidenceRanker | None = None,
        encoder: str | Encoder | None = defaults.ENCODER,
        store: str | PathLike[str] | None = None,
        min_similarity: float = MIN_SIMILARITY,
    ) -> list[Verdict]:
        """Find passages for each claim, verify it against them, and return one verdict with its `passages`.

        With no relevant passage a claim is `not_enough_info`. A two-way claim cannot be, so it is judged with no
        evidence and marked `unsure`, as it is when no passage takes a side.

        Args:
            claims: The claims. A single string is one claim.
            documents: A folder, a file, a list of them, or a `PassageIndex`.
            num_labels: As in `predict`.
            top_k: The most passages to read for a claim.
            ranker: Reorders the first stage's passages.
            encoder: The first stage's sentence-transformers model. None is BM25 alone.
            store: A folder to keep the index in, so that only changed documents are read again.
            min_similarity: The cosine that makes a passage relevant, if it does not hold half of the claim's words.

        Example:
            >>> [verdict] = nkt_hf.Verifier.from_pretrained().check("The quay opened in May.", documents="reports/")
            >>> verdict.passages[0].file, verdict.passages[0].position
            ('harbour.txt', 'line 1')
        """
        rows = _rows(claims, None, num_labels)
        texts = [claim for claim, _, _ in rows]
        refuse_empty(map(str.strip, texts), 0)
        if not isinstance(documents, PassageIndex):
            documents = PassageIndex.from_documents(documents, self._kept_encoder(encoder), store)
        self.prompter.encode(texts, ["text"] * len(texts), [3] * len(texts))  # Names the row of a claim too long.
        found = relevant_passages(texts, documents, top_k, ranker, min_similarity) if rows else []
        checker = Checker(lambda asked: list(self.stream(asked, len(asked))), documents, self.threshold)
        return checker(texts, [size for _, _, size in rows], [[hit.index for hit in hits] for hits in found])

    def check_text(
        self,
        text: str,
        sources: Sources | None = None,
        *,
        documents: Paths | PassageIndex | None = None,
        question: str | None = None,
        by_line: bool = False,
        **options: Any,
    ) -> TextVerdict:
        """Check each sentence of an answer, a summary or a draft against what it should rest on.

        Args:
            text: Plain text or Markdown.
            sources: A text, a JSON record or a file's `Path`, or a list of them. They may be of any length.
            documents: In place of `sources`, what `check` would search.
            question: The question that the text answers.
            by_line: Take each line as one claim.
            options: Those of `text_checker`.

        Example:
            >>> verifier = nkt_hf.Verifier.from_pretrained()
            >>> result = verifier.check_text("The quay opened in May. It cost $4 billion.", ["The quay opened in May."])
            >>> [(sentence.start, sentence.claim) for sentence in result.sentences]
            [(0, 'The quay opened in May.'), (24, 'The quay cost $4 billion.')]
        """
        if (sources is None) == (documents is None):
            raise OptionError("Give what the text rests on, as either sources= or documents=.")
        checker = self.text_checker(documents, **options)
        plan = checker.plan(text, None if sources is None else named_sources(sources), question, by_line)
        return checker.verdicts([plan])[0]

    def check_texts(
        self,
        texts: Sequence[str],
        sources: Sequence[Sources],
        *,
        questions: Sequence[str | None] | None = None,
        model_only: bool = False,
    ) -> list[TextVerdict]:
        """Do `check_text` for many texts in shared batches. Each has its own sources, and perhaps its question.

        Example:
            >>> results = nkt_hf.Verifier.from_pretrained().check_texts(["Mars is red."] * 2, ["It is red.", "No."])
            >>> [result.sentences[0].passages[0].text for result in results]
            ['It is red.', 'No.']
        """
        texts = checked_texts(texts, "texts")
        questions = [None] * len(texts) if questions is None else questions
        for name, values in (("sources", sources), ("questions", questions)):
            if isinstance(values, str) or len(values) != len(texts):
                raise DataError(f"Got {len(texts)} texts, so {name} must be a list with an item for each.")
        checker = self.text_checker(model_only=model_only)
        results: list[TextVerdict] = []
        with Progress("Checking", len(texts), "texts") as progress, without_progress():
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                plans = []
                for number in range(start, min(len(texts), start + _TEXTS_AT_ONCE)):
                    try:
                        plans.append(checker.plan(texts[number], named_sources(sources[number]), questions[number]))
                    except DataError as error:
                        raise RowError(number, str(error), texts[number]) from error
                results += checker.verdicts(plans)
                progress.advance(len(plans))
        return results

    def text_checker(
        self, documents: Paths | PassageIndex | None = None, *, model_only: bool = False, **search: Any
    ) -> TextChecker:
        """Return what checks texts in two steps, for a caller that forms its own batches.

        Args:
            documents: What is searched for a text that has no sources.
            model_only: Against sources, go by the model alone, and not also by the words that they share with a claim.
            search: The options of `check`.
        """
        grounder = Grounder(self._ask, self.prompter, self.selector, self.threshold, model_only)
        if documents is None:
            if search:
                raise OptionError(f"{next(iter(search))} is no option of a check against sources.")
            return TextChecker(grounder)
        if not isinstance(documents, PassageIndex):
            encoder = self._kept_encoder(search.get("encoder", defaults.ENCODER))
            documents = PassageIndex.from_documents(documents, encoder, search.get("store"))
        return TextChecker(grounder, partial(self.check, documents=documents, **search))

    def _kept_encoder(self, name: str | Encoder | None) -> Encoder | None:
        """Return the last call's encoder if it is asked for again, since its model is then loaded already."""
        encoder = as_encoder(name, self.model.device, self.scorer.precision)
        if encoder != self._encoder or isinstance(name, Encoder):
            self._encoder = encoder
        return self._encoder

    def assess(self, rows: Dataset) -> Assessment:
        """Answer labelled rows, each in its own label system."""
        gold, sizes = schema.verification_labels(rows)
        if not len(gold):
            raise DataError("There are no rows to score.")
        claims, evidence = schema.claims_and_evidence(rows)
        readings = list(self._read(zip(claims, evidence, sizes.tolist(), strict=True), len(rows)))
        logits = np.array([reading.logits for reading in readings])
        truncated = np.array([reading.truncated for reading in readings])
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
        if offsets:
            temperature, fitted = fit_offsets(found.logits, found.sizes, found.gold, schema.source_codes(rows))
            self.record = replace(self.record, temperature=temperature, offsets=fitted)
        else:
            self.record = replace(self.record, temperature=found.best_temperature())
        attach_record(self.model, self.record)
        return self.record.temperature


def _rows(claims: str | Sequence[str], evidence: Any, num_labels: int | Sequence[int]) -> list[Row]:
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
