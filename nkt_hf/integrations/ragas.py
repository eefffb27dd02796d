"""A RAGAS metric."""

import asyncio
import math
from typing import Any

from nkt_hf.checking.verifier import Verifier
from nkt_hf.integrations.answers import check, grade


def ragas_metric(verifier: Verifier) -> Any:
    """Return a metric for `ragas.evaluate`, which also has `score` and `ascore` for experiments.

    It is the share of the claims of `response` that `retrieved_contexts` support. As in RAGAS's own faithfulness, a
    response with no claim gets NaN, and so is left out of the mean.
    """
    from ragas.metrics.base import MetricType, SingleTurnMetric
    from ragas.metrics.collections.base import BaseMetric
    from ragas.metrics.result import MetricResult

    class Faithfulness(BaseMetric, SingleTurnMetric):
        def __init__(self) -> None:
            super().__init__(name="nkt_faithfulness")
            self.required_columns = {MetricType.SINGLE_TURN: {"response", "retrieved_contexts", "user_input:optional"}}

        async def ascore(
            self, response: str | None, retrieved_contexts: list[str] | None, user_input: str | None = None
        ) -> MetricResult:
            arguments = response, retrieved_contexts, user_input, "retrieved_contexts"
            result = await asyncio.to_thread(check, verifier, *arguments)
            _, score, reason = grade(result)
            return MetricResult(value=score if result.claims else math.nan, reason=reason)

        async def _single_turn_ascore(self, sample: Any, callbacks: Any) -> float:
            return (await self.ascore(sample.response, sample.retrieved_contexts, sample.user_input)).value

        def init(self, run_config: Any) -> None:
            """RAGAS requires this method, to set up an LLM. There is none."""

    return Faithfulness()
