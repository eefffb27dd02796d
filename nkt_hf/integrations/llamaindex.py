"""A LlamaIndex evaluator."""

import asyncio
from collections.abc import Sequence
from typing import Any

from nkt_hf.checking.verifier import Verifier
from nkt_hf.integrations.answers import check, grade


def llamaindex_evaluator(verifier: Verifier) -> Any:
    """Return an evaluator that checks a response against its `contexts`, or against its source nodes."""
    from llama_index.core.evaluation import BaseEvaluator, EvaluationResult

    class Faithfulness(BaseEvaluator):
        async def aevaluate(
            self,
            query: str | None = None,
            response: str | None = None,
            contexts: Sequence[str] | None = None,
            **kwargs: Any,
        ) -> EvaluationResult:
            passed, score, reason = grade(
                await asyncio.to_thread(check, verifier, response, contexts, query, "contexts")
            )
            return EvaluationResult(
                query=query, response=response, contexts=contexts, passing=passed, score=score, feedback=reason
            )

        def _get_prompts(self) -> dict[str, Any]:
            return {}

        def _update_prompts(self, prompts: dict[str, Any]) -> None:
            """LlamaIndex requires this method. There are no prompts."""

    return Faithfulness()
