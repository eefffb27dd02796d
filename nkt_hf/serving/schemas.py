"""The bodies of requests and responses. No field names a file or an address."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from nkt_hf.inference.ranker import Hit
from nkt_hf.inference.verdicts import Citation

Text = Annotated[str, Field(min_length=1)]
Label = Literal["supports", "refutes", "not_enough_info"]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ClaimRow(BaseModel):
    """A claim and its evidence, as a text or as sentences. Other fields, such as an id, are ignored."""

    claim: Text
    evidence: str | list[str]
    num_labels: Literal[2, 3] = Field(3, description="2 rules out not_enough_info.")


class VerifyRequest(_Request):
    rows: list[ClaimRow]


class CheckRequest(_Request):
    text: Text = Field(description="Plain text or Markdown.")
    sources: list[str | dict[str, Any]] | str | None = Field(
        None, description="Texts or JSON records. Without them, the server's documents are searched."
    )
    question: str | None = Field(None, description="The question that the text answers.")
    by_line: bool = Field(False, description="Take each line as one claim.")


class RankRequest(_Request):
    claim: Text
    passages: list[str] | None = Field(None, description="Without them, the server's documents are searched.")
    top_k: int = Field(5, ge=1)


class VerdictBody(BaseModel):
    """What `Verdict.to_dict` gives."""

    label: Label
    probabilities: dict[Label, float]
    truncated: bool
    unsure: bool
    disputed: bool
    passages: list[Citation]
    evidence: str


class SentenceBody(VerdictBody):
    label: Label | Literal["no_claim"]  # type: ignore[assignment]
    text: str
    start: int
    end: int
    kind: str
    claim: str


class VerifyResponse(BaseModel):
    verdicts: list[VerdictBody]


class CheckResponse(BaseModel):
    """What `TextVerdict.to_dict` gives."""

    label: Label | Literal["no_claim"]
    supported_share: float
    text: str
    sentences: list[SentenceBody]


class RankResponse(BaseModel):
    hits: list[Hit]


class Health(BaseModel):
    status: Literal["ok"]
    model: str
    passages: int = Field(description="How many the server's documents have.")
    limits: dict[str, int]


class Problem(BaseModel):
    detail: str = Field(description="What is wrong, and the limit if one was passed.")
