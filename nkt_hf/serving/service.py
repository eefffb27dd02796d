"""Answer requests as the library does. All use of a model happens in the batcher's thread."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from nkt_hf.checking.texts import Plan
from nkt_hf.checking.verifier import Verifier
from nkt_hf.errors import OptionError
from nkt_hf.inference.predictor import as_row
from nkt_hf.inference.ranker import EvidenceRanker, Hit, hits, shortlists
from nkt_hf.inference.reader import Row, characters_of
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.retrieval.index import PassageIndex
from nkt_hf.serving.batching import Batcher, Work
from nkt_hf.serving.limits import Limits
from nkt_hf.serving.preparing import is_long, prepare_rows, prepared_plan
from nkt_hf.serving.schemas import CheckRequest, RankRequest, VerifyRequest

# The batcher's budget for a turn, in characters: a batch or two.
_CPU_TURN, _GPU_TURN = 4096, 2**18
# Estimated costs in characters: the most that one row can take, and one sentence of a text with its evidence.
_LONGEST_ROW, _SENTENCE = 2500, 800
_ROW_OVERHEAD = 32


class Service:
    """Holds the models and the documents.

    Args:
        verifier: The verifier.
        index: What is searched for a request that brings no sources or passages.
        ranker: Reorders the first stage's passages. Without one, the first stage ranks alone.
        limits: The largest requests and the longest queue to accept.
        model_only: Turn the guards off for a request that does not say.
        search: Further options of `Verifier.check`.
    """

    def __init__(
        self,
        verifier: Verifier,
        index: PassageIndex | None = None,
        ranker: EvidenceRanker | None = None,
        limits: Limits | None = None,
        model_only: bool = False,
        **search: Any,
    ) -> None:
        self.verifier, self.index, self.ranker = verifier, index, ranker
        self.limits = limits or Limits()
        search = {} if index is None else {"ranker": ranker, **search}
        self._checker = verifier.text_checker(index, model_only=model_only, **search)
        self._turn = _CPU_TURN if verifier.model.device.type == "cpu" else _GPU_TURN
        self._batcher = Batcher(self._turn)
        verifier.tokenizer("")  # Its first call clears any stored truncation, which is not safe beside another thread.

    def close(self) -> None:
        self._batcher.close()

    async def verify(self, request: VerifyRequest) -> dict[str, Any]:
        self.limits.check_rows(len(request.rows), "rows")
        rows = [as_row((row.claim, row.evidence, row.num_labels)) for row in request.rows]
        if any(map(is_long, rows)):
            await asyncio.to_thread(prepare_rows, self.verifier, rows)
        costs = [_ROW_OVERHEAD + min(_LONGEST_ROW, characters_of(row)) for row in rows]
        verdicts = await self._submit(self._verdicts, rows, costs)
        return {"verdicts": [verdict.to_dict() for verdict in verdicts]}

    async def check(self, request: CheckRequest) -> dict[str, Any]:
        self._check_inputs(request.sources, "sources")
        plan = await asyncio.to_thread(self._plan, request)
        claims = [(plan, claim) for claim in plan.queries]
        answers = await self._submit(self._checker.answers, claims, [_SENTENCE] * len(claims))
        return plan.result(answers).to_dict()

    async def rank(self, request: RankRequest) -> dict[str, Any]:
        self._check_inputs(request.passages, "passages")
        self.limits.check_rows(request.top_k, "as its top_k")
        if not request.claim.strip():
            raise OptionError("The claim is empty.")
        [found] = await self._submit(self._rankings, [request], [self._turn])
        return {"hits": list(map(asdict, found))}

    def _check_inputs(self, given: object, name: str) -> None:
        if given is None and self.index is None:
            raise OptionError(f"This server has no documents, so the request needs its own {name}.")
        if isinstance(given, list):
            self.limits.check_rows(len(given), name)

    async def _submit(self, work: Work, items: Sequence[Any], costs: Sequence[int]) -> list[Any]:
        return await asyncio.wrap_future(self._batcher.submit(work, items, costs))

    def _verdicts(self, rows: list[Row]) -> list[Verdict]:
        return list(self.verifier.stream(rows))

    def _plan(self, request: CheckRequest) -> Plan:
        return prepared_plan(self._checker, max_rows=self.limits.max_rows, **dict(request))

    def _rankings(self, requests: list[RankRequest]) -> list[list[Hit]]:
        return list(map(self._ranking, requests))

    def _ranking(self, request: RankRequest) -> list[Hit]:
        if request.passages == []:
            return []
        pool = request.passages or self.index
        assert pool is not None
        if self.ranker:
            return self.ranker.rank(request.claim, pool, request.top_k)
        encoder = self.index.encoder if self.index else None
        index = PassageIndex.from_texts(pool, encoder) if isinstance(pool, list) else pool
        [places], [scores] = shortlists(index, [request.claim], request.top_k)
        return hits(index, places, scores, request.top_k)
