"""The share of each answer's claims that its sources support, as a verifier judges them."""

import json
from typing import Any

import datasets
import evaluate

from nkt_hf.errors import DataError
from nkt_hf.checking.verifier import Verifier

_INPUTS = """
Args:
    predictions: The answers or summaries.
    references: The sources of each: a text, a JSON record, or a list of them. `sources=` is the same.
    questions: The question that each answers, if any.
    model: A `Verifier`, or the folder or Hub id of one. By default the public model. Other options go to
        `Verifier.from_pretrained`.
Returns:
    faithfulness: The mean share of supported claims, over the answers that make any.
    supported: The share of those answers in which every claim is supported.
    no_claim: The number of answers that make none, such as refusals.
    scores, labels: Each answer's supported share and label.
"""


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
        if any(values is None or isinstance(values, str) for values in (predictions, sources)):
            raise DataError("Give a list of answers as predictions, and a list with the sources of each as references.")
        questions = [None] * len(predictions) if questions is None else questions
        if not len(predictions) == len(sources) == len(questions):
            raise DataError(
                f"Got {len(predictions)} answers, {len(sources)} references and {len(questions)} questions. "
                "Give one for each answer."
            )
        stored = [json.dumps(pair) for pair in zip(sources, questions, strict=True)]
        super().add_batch(predictions=list(predictions), references=stored)

    def add(self, *, prediction: Any = None, reference: Any = None, sources: Any = None, question: Any = None) -> None:
        """Add one answer."""
        self.add_batch(predictions=[prediction], references=[sources or reference], questions=[question])

    def _verifier(self, model: Any, options: dict[str, Any]) -> Verifier:
        """An evaluation loop computes again and again, and the model is loaded once."""
        if isinstance(model, Verifier):
            return model
        if self._loaded is None or self._loaded[0] != (model, options):
            self._loaded = (model, options), Verifier.from_pretrained(model, **options)
        return self._loaded[1]

    def _compute(
        self, predictions: list[str], references: list[str], model: Any = None, **options: Any
    ) -> dict[str, Any]:
        sources, questions = zip(*map(json.loads, references), strict=True)
        # A model may answer with nothing, which claims nothing.
        texts = [text if (text or "").strip() else "." for text in predictions]
        results = self._verifier(model, options).check_texts(texts, sources, questions=questions)
        shares = [result.supported_share for result in results if result.claims]
        return {
            "faithfulness": sum(shares) / len(shares) if shares else float("nan"),
            "supported": shares.count(1) / len(shares) if shares else float("nan"),
            "no_claim": len(results) - len(shares),
            "scores": [result.supported_share for result in results],
            "labels": [result.label for result in results],
        }
