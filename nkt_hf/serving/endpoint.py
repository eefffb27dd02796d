"""Answer the requests of Inference Endpoints, in the process that a pushed model's `handler.py` starts."""

import json
import os
import sys
import traceback
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from nkt_hf.checking.verifier import Verifier
from nkt_hf.errors import DataError
from nkt_hf.evaluation.outcomes import READERS
from nkt_hf.inference.ranker import EvidenceRanker
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models.record_lookup import find_record
from nkt_hf.serving.schemas import CheckRequest, RankRequest, VerifyRequest


class EndpointHandler:
    """Takes `{"inputs": BODY}`, where the body is that of a route of `nkt serve`, and answers as that route does.

    A row, or a list of rows, may stand in place of `{"rows": [...]}`. A text's options, such as `threshold`, may also
    stand in `parameters`, beside `inputs`.
    """

    def __init__(self, path: str = "") -> None:
        record = find_record(path)
        self.reader = READERS[record.task if record else CLAIM_VERIFICATION].from_pretrained(path)

    def __call__(self, data: Mapping[str, Any]) -> dict[str, Any]:
        body = data.get("inputs")
        if not isinstance(body, list | dict):
            raise DataError('Send {"inputs": {"claim": ..., "evidence": ...}}, or "text" and "sources" in their place.')
        if isinstance(self.reader, EvidenceRanker):
            ranking = RankRequest.model_validate(body)
            found = self.reader.rank(ranking.claim, ranking.passages or [], ranking.top_k)
            return {"hits": list(map(asdict, found))}
        assert isinstance(self.reader, Verifier)
        if isinstance(body, dict) and "text" in body:
            request = CheckRequest.model_validate(body | (data.get("parameters") or {}))
            if request.sources is None:
                raise DataError("An endpoint has no documents, so the request needs its own sources.")
            return self.reader.check_text(**request.model_dump(exclude_none=True)).to_dict()
        if "rows" not in body:
            body = {"rows": body if isinstance(body, list) else [body]}
        rows = [row.model_dump() for row in VerifyRequest.model_validate(body).rows]
        return {"verdicts": [verdict.to_dict() for verdict in self.reader.stream(rows)]}


def main(path: str) -> None:
    """Write an empty object once the model is loaded, and then answer each line of JSON with one."""
    with os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1) as answers:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints goes to the log.
        handler = EndpointHandler(path)
        print("{}", file=answers)
        for line in sys.stdin:
            try:
                answer = handler(json.loads(line))
            except Exception as error:  # It fails only its own request.
                if not isinstance(error, ValueError):
                    traceback.print_exc()
                answer = {"error": str(error)}
            print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main(sys.argv[1])
