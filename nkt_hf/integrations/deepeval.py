"""A DeepEval metric."""

import asyncio
from typing import Any

from nkt_hf.checking.verifier import Verifier
from nkt_hf.integrations.answers import check, grade


def deepeval_metric(verifier: Verifier, threshold: float = 1.0) -> Any:
    """Return a metric: the share of the claims of `actual_output` that `retrieval_context` supports.

    A test case passes if that share is at least `threshold`.
    """
    from deepeval.metrics import BaseMetric

    class Faithfulness(BaseMetric):
        def __init__(self, threshold: float) -> None:  # DeepEval copies a metric by calling this again.
            self.threshold = threshold
            self.include_reason = True

        def measure(self, test_case: Any, *args: Any, **kwargs: Any) -> float:
            sources = test_case.retrieval_context
            if sources:
                sources = [source if isinstance(source, str) else source.context for source in sources]
            result = check(verifier, test_case.actual_output, sources, test_case.input, "retrieval_context")
            _, score, reason = grade(result)
            self.score, self.reason, self.success = score, reason, score >= self.threshold
            return score

        async def a_measure(self, test_case: Any, *args: Any, **kwargs: Any) -> float:
            return await asyncio.to_thread(self.measure, test_case)

        @property
        def __name__(self) -> str:
            return "NKT Faithfulness"

    return Faithfulness(threshold)
