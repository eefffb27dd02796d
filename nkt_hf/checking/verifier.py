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
from nkt_hf.checking.settling import Checker
from nkt_hf.checking.grounding import Grounder
from nkt_hf.inference.predictor import Predictor, as_rows
from nkt_hf.inference.ranker import EvidenceRanker
from nkt_hf.inference.reader import PairReader, Reading, Row
from nkt_hf.checking.relevance import MIN_SIMILARITY, relevant_passages
from nkt_hf.checking.texts import TextChecker
from nkt_hf.documents.texts import Sources, read_sources
from nkt_hf.checking.results import TextVerdict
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


PASSAGES_READ = 3
_TEXTS_AT_ONCE = 32


class Verifier(Predictor):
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

    _encoder: Encoder | None = None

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
        threshold: float | None = None,
        model_only: bool = False,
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
        rows = as_rows(claims, None, num_labels)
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
        plan = checker.plan(text, None if sources is None else read_sources(sources), question, by_line)
        return checker.verdicts([plan])[0]

    def check_texts(
        self,
        texts: Sequence[str],
        sources: Sequence[Sources],
        *,
        questions: Sequence[str | None] | None = None,
        model_only: bool = False,
        threshold: float | None = None,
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
                        plans.append(checker.plan(texts[number], read_sources(sources[number]), questions[number]))
                    except DataError as error:
                        raise RowError(number, str(error), texts[number]) from error
                results += checker.verdicts(plans)
                progress.advance(len(plans))
        return results

    def text_checker(
        self, documents: Paths | PassageIndex | None = None, *, model_only: bool = False, threshold: float | None = None, **search: Any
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
