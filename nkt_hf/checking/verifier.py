"""Check claims against evidence or documents, and whole texts against their sources."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from nkt_hf.checking.guards import with_threshold
from nkt_hf.checking.judging import Judge
from nkt_hf.checking.questions import Case
from nkt_hf.checking.results import TextVerdict
from nkt_hf.checking.search import MIN_SIMILARITY, PASSAGES_READ, Search
from nkt_hf.checking.texts import TextChecker
from nkt_hf.documents.finding import Paths
from nkt_hf.documents.sources import Sources, read_sources
from nkt_hf.errors import DataError, OptionError, RowError
from nkt_hf.inference.predictor import Predictor, as_rows
from nkt_hf.inference.ranker import EvidenceRanker
from nkt_hf.inference.verdicts import Verdict, checked_threshold
from nkt_hf.labels import LABELS
from nkt_hf.models import defaults
from nkt_hf.models.tokenizing import refuse_empty
from nkt_hf.progress import Progress, without_progress
from nkt_hf.retrieval.index import PassageIndex, as_encoder, checked_texts
from nkt_hf.retrieval.scores import Encoder
from nkt_hf.retrieval.terms import shared

SUPPORTS, REFUTES, UNKNOWN = LABELS
_TEXTS_AT_ONCE = 32


class Verifier(Predictor):
    """Says whether evidence supports or refutes a claim.

    `predict` is the model alone. `check` and `check_text` select the evidence, ask the model, and apply the guards.

    Args:
        threshold: A verdict whose probability is below this is marked `unsure`. In a check, it is also the least
            probability that counts as supported.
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
        """Check each claim against the documents, and return one verdict with its `passages`.

        Where a two-way claim would be `not_enough_info`, it gets one of its two labels and is marked `unsure`.

        Args:
            claims: The claims. A single string is one claim.
            documents: A folder, a file, a list of them, or a `PassageIndex`.
            num_labels: As in `predict`.
            top_k: The most passages that a search takes for a claim. A small corpus needs no search.
            ranker: Reorders the first stage's passages.
            encoder: The first stage's sentence-transformers model. None is BM25 alone.
            store: A folder to keep the index in, so that only changed documents are read again.
            min_similarity: The cosine that makes a passage relevant, if it does not hold half of the claim's words.
            threshold: The least probability that counts as supported. By default the verifier's.
            model_only: Turn the guards off. Disputes and the threshold still apply.

        Example:
            >>> [verdict] = nkt_hf.Verifier.from_pretrained().check("The quay opened in May.", documents="reports/")
            >>> verdict.passages[0].file, verdict.passages[0].position
            ('harbour.txt', 'line 1')
        """
        rows = as_rows(claims, None, 3 if self.record.is_supported_or_not else num_labels)
        texts = [claim for claim, _, _ in rows]
        refuse_empty(map(str.strip, texts), 0)
        self.prompter.encode(texts, ["text"] * len(texts), [3] * len(texts))  # Names the row of a claim too long.
        for number, row in enumerate(rows):
            self.checked_language(row, number)
        threshold = self.threshold if threshold is None else checked_threshold(threshold)
        search = self._search(documents, encoder, store, top_k=top_k, ranker=ranker, min_similarity=min_similarity)
        cases = [Case(*pair, model_only, threshold) for pair in zip(texts, search.sources(texts), strict=True)]
        verdicts = list(map(_without_unrelated, texts, self._judge(cases)))
        unfounded = [at for at, (_, _, size) in enumerate(rows) if size == 2 and not verdicts[at].passages]
        guesses = dict(zip(unfounded, self._ask([(texts[at], "", 2) for at in unfounded]), strict=True))
        for at, (_, _, size) in enumerate(rows):
            if at in guesses:
                verdicts[at] = replace(guesses[at], unsure=True)
            else:
                verdicts[at] = (_two_way if size == 2 else with_threshold)(verdicts[at], threshold)
        return verdicts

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
                An empty list supports nothing.
            documents: In place of `sources`, what `check` would search.
            question: The question that the text answers.
            by_line: Take each line as one claim.
            options: `threshold` and `model_only`, and with `documents` the other options of `check`.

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
        sources, questions = list(sources), list(questions)  # A pandas Series is indexed by label, not by position.
        checker = self.text_checker(model_only=model_only, threshold=threshold)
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
        self,
        documents: Paths | PassageIndex | None = None,
        *,
        model_only: bool = False,
        threshold: float | None = None,
        **search: Any,
    ) -> TextChecker:
        """Return what checks texts in two steps, for a caller that forms its own batches.

        It remembers the model's latest answers, so take a new one after training or calibrating the model.

        Args:
            documents: What is searched for a text that has no sources.
            model_only, threshold, search: The options of `check`.
        """
        if documents is None and search:
            raise OptionError(f"{next(iter(search))} is no option of a check against sources.")
        threshold = self.threshold if threshold is None else checked_threshold(threshold)
        found = None if documents is None else self._search(documents, **search)
        return TextChecker(self._judge, found, threshold, model_only)

    @property
    def _judge(self) -> Judge:
        return Judge(self._ask, self.prompter, self.selector, self.english_only, self.record.temperature != 1)

    def _search(
        self,
        documents: Paths | PassageIndex,
        encoder: str | Encoder | None = defaults.ENCODER,
        store: str | PathLike[str] | None = None,
        **options: Any,
    ) -> Search:
        if not isinstance(documents, PassageIndex):
            documents = PassageIndex.from_documents(documents, self._kept_encoder(encoder), store)
        return Search(documents, self.selector, **options)

    def _kept_encoder(self, name: str | Encoder | None) -> Encoder | None:
        """Return the last call's encoder if it is asked for again, since its model is then loaded already."""
        encoder = as_encoder(name, self.model.device, self.scorer.precision)
        if encoder != self._encoder or isinstance(name, Encoder):
            self._encoder = encoder
        return self._encoder


def _without_unrelated(claim: str, verdict: Verdict) -> Verdict:
    """Cite no document for a claim that is not settled and shares no word with what was read."""
    is_unrelated = verdict.label == UNKNOWN and not shared(claim, verdict.evidence)
    return replace(verdict, passages=[]) if is_unrelated else verdict


def _two_way(verdict: Verdict, threshold: float) -> Verdict:
    """Share the probability between supports and refutes. A verdict that was withheld never becomes `supports`."""
    total = verdict.probabilities[SUPPORTS] + verdict.probabilities[REFUTES]
    probabilities = {label: verdict.probabilities[label] / total for label in (SUPPORTS, REFUTES)}
    verdict = with_threshold(replace(verdict, probabilities=probabilities), threshold)
    if verdict.label != UNKNOWN:
        return verdict
    label = SUPPORTS if probabilities[SUPPORTS] > max(0.5, threshold) and not verdict.reason else REFUTES
    return replace(verdict, label=label, unsure=True)
