"""A LangChain runnable."""

from collections.abc import Mapping
from typing import Any

from nkt_hf.checking.results import TextVerdict
from nkt_hf.checking.verifier import Verifier
from nkt_hf.errors import DataError
from nkt_hf.integrations.answers import check


def langchain_runnable(verifier: Verifier) -> Any:
    """Return a runnable from a dict to a `TextVerdict`.

    The dict has `answer`, a string or a message; `context`, strings or documents; and perhaps `question` or `input`.
    """
    from langchain_core.documents import Document
    from langchain_core.messages import BaseMessage
    from langchain_core.runnables import RunnableLambda

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        if isinstance(value, Document):
            return value.page_content
        return str(value.text) if isinstance(value, BaseMessage) else value

    def nkt_check(inputs: Mapping[str, Any]) -> TextVerdict:
        if not isinstance(inputs, Mapping) or "answer" not in inputs:
            raise DataError(f"The input must be a dict with `answer` and `context`, not {inputs!r:.60}.")
        question = inputs.get("question", inputs.get("input"))
        return check(verifier, plain(inputs["answer"]), plain(inputs.get("context")), plain(question), "context")

    return RunnableLambda(nkt_check)
