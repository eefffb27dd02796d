"""The share of each answer's claims that its sources support, as a verifier judges them."""

import json
import logging
from collections.abc import Mapping
from os import PathLike
from typing import Any

import datasets
import evaluate
import numpy as np

from nkt_hf.checking.verifier import Verifier
from nkt_hf.errors import DataError, OptionError, RowError

logger = logging.getLogger("nkt_hf.metrics")

_Listed = list | tuple | np.ndarray

_INPUTS = """
Args:
    predictions: The answers or summaries.
    references: The sources of each: a text, a JSON record, or a list of them. `sources=` is the same.
        Empty sources support nothing.
    questions: The question that each answers, if any.
    threshold: The least probability that counts as supported. By default the verifier's.
    model_only: Turn the guards off, and take the model's verdicts.
    model: A `Verifier`, or the folder or Hub id of one. By default the public model. Other options go to
        `Verifier.from_pretrained`.
Returns:
    faithfulness: The mean share of supported claims, over the answers that make any.
    supported: The share of those answers in which every claim is supported.
    no_claim: The number of answers that make none, such as refusals.
    scores, labels: Each answer's supported share and label. An answer with no claims has 1 and `no_claim`.
    text_scores: Each answer's `TextVerdict.score`: the probability of support of its weakest claim, or 1 with none.
"""


def _plain(value: Any) -> Any:
    """Convert what `json` cannot write: arrays become lists, mappings dicts, and the rest, such as dates, text."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else str(value)


def _as_json(number: int, answer: Any, sources: Any, question: Any) -> str:
    """Check the types of a row, and return its sources and its question as one string."""
    for name, value in (("answer", answer), ("question", question)):
        if not isinstance(value, str | None):
            raise RowError(number, f"the {name} must be a text, not {type(value).__name__}.")
    for source in sources if isinstance(sources, _Listed) else [sources]:
        if not isinstance(source, str | Mapping | _Listed | None):
            advice = " Pass the file's text, or use Verifier.check_texts." if isinstance(source, PathLike) else ""
            raise RowError(number, f"a source must be a text or a JSON record, not {type(source).__name__}.{advice}")
    try:
        return json.dumps([sources, question], default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise RowError(number, f"the sources are not JSON: {error}.") from error


class Faithfulness(evaluate.Metric):
    _loaded: tuple[Any, Verifier] | None = None

    def _info(self) -> evaluate.MetricInfo:
        # A row's references are stored as JSON text, which holds its question and its sources of any shape.
        features = datasets.Features({"predictions": datasets.Value("string"), "references": datasets.Value("string")})
        return evaluate.MetricInfo(description=__doc__, citation="", inputs_description=_INPUTS, features=features)

    def compute(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> Any:
        """Score these answers, and any that were added."""
        inputs = {name: kwargs.pop(name, None) for name in ("sources", "questions")}
        if predictions is not None:
            self.add_batch(predictions=predictions, references=references, **inputs)
        return super().compute(**kwargs)

    def add_batch(
        self, *, predictions: Any = None, references: Any = None, sources: Any = None, questions: Any = None
    ) -> None:
        """Add several answers."""
        sources = references if sources is None else sources
        if any(values is None or isinstance(values, str | Mapping | PathLike) for values in (predictions, sources)):
            raise DataError("Give a list of answers as predictions, and a list with the sources of each as references.")
        questions = [None] * len(predictions) if questions is None else questions
        if not len(predictions) == len(sources) == len(questions):
            raise DataError(
                f"Got {len(predictions)} answers, {len(sources)} references and {len(questions)} questions. "
                "Give one for each answer."
            )
        stored = [
            _as_json(number, *row) for number, row in enumerate(zip(predictions, sources, questions, strict=True))
        ]
        super().add_batch(predictions=list(predictions), references=stored)

    def add(self, *, prediction: Any = None, reference: Any = None, sources: Any = None, question: Any = None) -> None:
        """Add one answer."""
        sources = reference if sources is None else sources
        self.add_batch(predictions=[prediction], sources=[sources], questions=[question])

    def _verifier(self, model: Any, options: dict[str, Any]) -> Verifier:
        """Load the model once, however often an evaluation loop calls `compute`."""
        if isinstance(model, Verifier):
            if options:
                raise OptionError(f"{', '.join(options)} cannot be applied to a Verifier that is loaded already.")
            return model
        if self._loaded is None or self._loaded[0] != (model, options):
            self._loaded = (model, options), Verifier.from_pretrained(model, **options)
        return self._loaded[1]

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        model: Any = None,
        threshold: float | None = None,
        model_only: bool = False,
        **options: Any,
    ) -> dict[str, Any]:
        sources, questions = zip(*map(json.loads, references), strict=True)
        # An empty answer makes no claim. `check_texts` would refuse it.
        texts = [text if (text or "").strip() else "." for text in predictions]
        verifier = self._verifier(model, options)
        results = verifier.check_texts(texts, sources, questions=questions, threshold=threshold, model_only=model_only)
        shares = [result.supported_share for result in results if result.claims]
        if no_claim := len(results) - len(shares):
            logger.warning("%d of %d answers make no claim, and are left out of the means.", no_claim, len(results))
        return {
            "faithfulness": sum(shares) / len(shares) if shares else float("nan"),
            "supported": shares.count(1) / len(shares) if shares else float("nan"),
            "no_claim": no_claim,
            "scores": [result.supported_share for result in results],
            "labels": [result.label for result in results],
            "text_scores": [result.score for result in results],
        }
