"""Split a conversation into what the assistant said, each with the tool results and contexts that came before it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from nkt_hf.data.files.records import Record
from nkt_hf.errors import DataError

ASSISTANT, USER, SYSTEM, SOURCE, IGNORED = "assistant", "user", "system", "source", "ignored"
# OpenAI's, Transformers', Anthropic's, LangChain's and ShareGPT's names for each kind of message.
_KINDS = {
    **dict.fromkeys(("assistant", "ai", "model", "gpt"), ASSISTANT),
    **dict.fromkeys(("user", "human"), USER),
    **dict.fromkeys(("system", "developer"), SYSTEM),
    **dict.fromkeys(("tool", "function", "ipython", "observation", "function_call_output", "context"), SOURCE),
    **dict.fromkeys(("function_call", "tool_call", "reasoning"), IGNORED),
}
_CONTEXT_FIELDS = ("context", "contexts", "retrieval_context", "retrieved_contexts", "documents", "sources")
_TEXT_PARTS = ("text", "input_text", "output_text")
_SOURCE_PARTS = ("tool_result", "document", "search_result")  # As suffixes, since there is `mcp_tool_result` too.
_OTHER_PARTS = ("tool_use", "thinking", "reasoning", "refusal", "image", "image_url", "audio", "video")
_PART_FIELDS = {"content", "source", "tool_use_id", "input", "data", "url", *_OTHER_PARTS}
# Some chat templates write a call and its result into the text.
_TOOL_CALL = re.compile(r"<tool_call>.*?</tool_call>", re.DOTALL)
_TOOL_RESPONSE = re.compile(r"<tool_response>(.*?)</tool_response>", re.DOTALL)


@dataclass(frozen=True)
class Turn:
    """What the assistant said in one message, or in the part of it before or after a tool's result.

    Attributes:
        number: The message's position in the conversation, from 1.
        question: The user's last words before it.
        sources: The tool results and contexts before it, in order, and then the system prompts.
    """

    number: int
    text: str
    question: str | None
    sources: list[Any]


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and ("role" in value or {"from", "value"} <= value.keys())


def assistant_turns(messages: Any) -> Iterator[Turn]:
    """Yield each turn that has text. The user's words are not a source, since a question may assume something false.

    >>> messages = [("user", "Is it far?"), ("tool", "It is 9 km."), ("assistant", "No."), ("tool", "It is 90 km.")]
    >>> list(assistant_turns([{"role": role, "content": content} for role, content in messages]))
    [Turn(number=3, text='No.', question='Is it far?', sources=['It is 9 km.'])]
    """
    if not isinstance(messages, list):
        raise DataError("the messages must be a list, which a cell may hold as JSON.")
    question = None
    sources: list[Any] = []
    prompts: list[Any] = []  # They come last, so that the mark `[1]` cites the first result.
    for number, given in enumerate(messages, 1):
        message = _message(given, number)
        kind = _kind(message, number)
        content = next((message[name] for name in ("content", "value", "output") if name in message), "")
        sources += [message[name] for name in _CONTEXT_FIELDS if message.get(name)]
        if kind in (SOURCE, SYSTEM):
            (sources if kind == SOURCE else prompts).extend(source_values(content))
        elif kind != IGNORED:
            for is_source, value in _pieces(content, kind, number):
                if is_source:
                    sources.append(value)
                elif kind == USER:
                    question = value
                else:
                    yield Turn(number, value, question, [*sources, *prompts])


def _message(given: Any, number: int) -> Record:
    message = _decoded(given)
    if not isinstance(message, dict):
        raise DataError(f"turn {number} must be an object with a role and content.")
    return _filled(message)


def _kind(message: Record, number: int) -> str:
    role = str(message.get("role") or message.get("from") or message.get("type") or "")
    if role.lower() not in _KINDS:
        found = f"the role {role!r}" if role else "no role"
        raise DataError(f"turn {number} has {found}. Use system, user, assistant, tool or context.")
    return _KINDS[role.lower()]


def _pieces(content: Any, kind: str, number: int) -> Iterator[tuple[bool, Any]]:
    """Yield (False, text) and (True, source) in order. Calls, reasoning and pictures are left out."""
    parts = _parts(content)
    if parts is None:
        raise DataError(f"the content of turn {number} must be a text, or a list of parts that each have a type.")
    for is_source, run in groupby(parts, lambda part: part["type"].endswith(_SOURCE_PARTS)):
        if is_source:
            yield from ((True, value) for part in run for value in _part_values(part))
            continue
        text = _TOOL_CALL.sub("", _joined([str(part.get("text", "")) for part in run if part["type"] in _TEXT_PARTS]))
        if kind == USER:
            yield from ((True, response) for response in _TOOL_RESPONSE.findall(text))
            text = _TOOL_RESPONSE.sub("", text)
        if text.strip():
            yield False, text


def _parts(content: Any) -> list[Record] | None:
    """Return content as a list of typed parts, or None if it is other data."""
    if isinstance(content, str):  # In Parquet, a column that mixes texts and lists holds the lists as JSON.
        decoded = _decoded(content)
        is_parts = isinstance(decoded, list) and decoded and all(map(_is_known_part, decoded))
        content = decoded if is_parts else [content]
    given = content if isinstance(content, list) else [content]
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in given]
    if all(isinstance(part, dict) and isinstance(part.get("type"), str) for part in parts):
        return list(map(_filled, parts))
    return None


def _is_known_part(part: Any) -> bool:
    """Tell a part of a message from a tool's record that happens to have a `type`."""
    if not isinstance(part, dict):
        return False
    kind, fields = str(part.get("type")), _filled(part).keys()
    if kind in _TEXT_PARTS:
        return "text" in fields
    return kind.endswith((*_SOURCE_PARTS, *_OTHER_PARTS)) and bool(fields & _PART_FIELDS)


def source_values(content: Any) -> list[Any]:
    """Return the texts and records in a tool's result, a context or a system prompt."""
    parts = _parts(content)
    if parts is None or not all(map(_is_known_part, parts)):
        return [content]
    return [value for part in parts for value in _part_values(part)]


def _part_values(part: Record) -> list[Any]:
    if part["type"] in _TEXT_PARTS:
        return [part.get("text")]
    if not part["type"].endswith(_SOURCE_PARTS):
        return []
    source = part.get("source")
    if part["type"] == "document" and isinstance(source, dict):  # A PDF's data are not text, and are left out.
        return source_values(source.get("data") if source.get("type") == "text" else source.get("content"))
    return source_values(part.get("content", ""))


def _joined(texts: list[str]) -> str:
    """Join text parts. One may end in the middle of a sentence, as Anthropic's do at a citation."""
    whole = ""
    for text in texts:
        starts_anew = whole[-1:].strip() and (text[:1].isupper() or text[:1] in tuple("#-|"))
        whole += f"\n\n{text}" if starts_anew else text
    return whole


def _filled(record: Record) -> Record:
    """Drop the nulls. Parquet gives every message, and every part, the fields of all the others."""
    return {name: value for name, value in record.items() if value is not None}


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
