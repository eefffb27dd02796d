"""A promptfoo assertion."""

import json
from collections.abc import Mapping
from typing import Any

from nkt_hf.checking.verifier import Verifier
from nkt_hf.integrations.answers import check, grade


def promptfoo_assertion(verifier: Verifier, output: Any, context: Mapping[str, Any]) -> dict[str, Any]:
    """Check an output against the test's variable `context`. The variable `query` is the question."""
    variables = context["vars"]
    answer = output if isinstance(output, str | None) else json.dumps(output, ensure_ascii=False)
    passed, score, reason = grade(check(verifier, answer, variables.get("context"), variables.get("query"), "context"))
    return {"pass": passed, "score": score, "reason": reason}
