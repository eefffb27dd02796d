"""The bodies of requests and responses. No field names a file or an address."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from nkt_hf.inference.ranker import Hit
from nkt_hf.inference.verdicts import Citation
from nkt_hf.spans import Span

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
    sources: list[Any] | dict[str, Any] | str | None = Field(
        None,
        description="A text or a JSON record, or a list of texts, records and lists of records. Empty sources support "
        "nothing. Only if the field is missing or null are the server's documents searched.",
    )
    question: str | None = Field(None, description="The question that the text answers.")
    by_line: bool = Field(False, description="Take each line as one claim.")
    threshold: float | None = Field(
        None, ge=0, le=1, description="The least probability that counts as supported. By default the server's."
    )
    model_only: bool | None = Field(None, description="Turn the guards off. By default as the server does.")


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
    reason: str | None = Field(description="Why the model's label was withheld, or which figure is wrong.")
    spans: list[Span] = Field(
        description="The unsupported words, if the model marks them. Offsets count Unicode code points in the claim "
        "or, for a sentence, in the whole text."
    )


class SentenceBody(VerdictBody):
    """What `SentenceVerdict.to_dict` gives. The probabilities are the model's, even where its label was withheld."""

    label: Label | Literal["no_claim"]  # type: ignore[assignment]
    text: str
    start: int
    end: int
    kind: str
    claim: str
    cited_sources: dict[str, bool] = Field(description="Whether each cited source helps to support the sentence.")
    cited_correctly: bool | None = Field(description="Whether they all do. Null without citation marks.")


class VerifyResponse(BaseModel):
    verdicts: list[VerdictBody]


class CheckResponse(BaseModel):
    """What `TextVerdict.to_dict` gives."""

    label: Label | Literal["no_claim"]
    score: float = Field(description="The weakest claim's probability of support. It is 1 for a text with no claims.")
    supported_share: float = Field(description="It is also 1 for a text with no claims, whose label is no_claim.")
    citation_precision: float | None = Field(description="As in ALCE. Null without citation marks.")
    citation_recall: float | None = Field(description="As in ALCE. Null without citation marks.")
    unread: dict[str, str] = Field(description="Each source or page that could not be read, with the cause.")
    text: str
    sentences: list[SentenceBody]


class RankResponse(BaseModel):
    hits: list[Hit]


class Health(BaseModel):
    status: Literal["ok"]
    model: str
    passages: int = Field(description="The number of passages in the server's documents.")
    limits: dict[str, int]


class Problem(BaseModel):
    detail: str = Field(description="What is wrong, and the limit if one was passed.")
