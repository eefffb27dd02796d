"""The card of a model: how to ask it, its data, its settings and the scores that were measured."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

from nkt_hf.data.specs import public_name
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING
from nkt_hf.markdown import markdown_table
from nkt_hf.models.adapters import Model, is_adapter
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.registry import backbone_of

CARD_NAME = "README.md"

_PURPOSES = {
    CLAIM_VERIFICATION: "Says whether evidence supports or refutes a claim.",
    EVIDENCE_LEARNING: "Ranks passages as evidence for a claim.",
}
_TAGS = {CLAIM_VERIFICATION: "fact-verification", EVIDENCE_LEARNING: "evidence-ranking"}
_EXAMPLES = {
    CLAIM_VERIFICATION: """\
verifier = nkt_hf.Verifier.from_pretrained({name!r})
verifier.predict(claims=["Mars has no moons."], evidence=["Mars has two moons."], num_labels=2)""",
    EVIDENCE_LEARNING: """\
ranker = nkt_hf.EvidenceRanker.from_pretrained({name!r})
ranker.rank("Mars has no moons.", ["Venus is hot.", "Mars has two moons."], top_k=1)""",
}
_METHOD = """trained with nkt_hf on the
weighted objective of Feng et al., *NKT: Evidence-aware Inference for Neutralized Zero-shot Transfer*"""


def model_card(
    name: str,
    model: Model,
    record: ModelRecord,
    scores: str = "",
    settings: str = "",
    caveats: Sequence[str] = (),
    **metadata: Any,
) -> str:
    """Return the card's text.

    Args:
        name: The model's Hub id, or its folder's name.
        model: The model.
        record: Its record, which lists the data that it was trained on.
        scores: What was measured, as Markdown.
        settings: How it was trained, as Markdown.
        caveats: Those of the evaluated data.
        metadata: Fields of the card's header, such as `license` or more `tags`.
    """
    base = metadata.pop("base_model", None) or (model.name_or_path and public_name(model.name_or_path))
    header = ModelCardData(
        library_name="peft" if is_adapter(model) else "transformers",
        base_model=base if "/" in base and base != name else None,
        language=metadata.pop("language", None) or "en",
        tags=["nkt_hf", _TAGS[record.task], *metadata.pop("tags", ())],
        **metadata,
    )
    origin = _origin(base or model.config.model_type, is_adapter(model), trained=bool(record.datasets or settings))
    example = _EXAMPLES[record.task].format(name=name)
    stock_usage = backbone_of(model).usage(name, record, is_adapter(model))
    sections = {
        "Use": f"```python\nimport nkt_hf\n\n{example}\n```\n\n{stock_usage}",
        "Scores": scores.strip() or "None were measured.",
        "Training data": _training_data(record, caveats),
        "Settings": settings,
    }
    parts = [
        f"---\n{header.to_yaml()}\n---",
        f"# {html.escape(name)}",
        f"{_PURPOSES[record.task]} {origin} It judges the\nevidence that it is given, and not whether a claim is true.",
        *(f"## {title}\n\n{text.strip()}" for title, text in sections.items() if text),
    ]
    return "\n\n".join(parts) + "\n"


def settings_table(settings: Mapping[str, Any]) -> str:
    return markdown_table(["Setting", "Value"], settings.items())


def card_sections(path: Path) -> dict[str, str]:
    """Return the text under each heading of a card."""
    _, *parts = re.split(r"^## (.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {title: text.strip() for title, text in zip(parts[::2], parts[1::2], strict=True)}


def _origin(base: str, is_lora: bool, trained: bool) -> str:
    base = base.replace("`", "")
    if not trained:
        return f"It is `{base}`, saved with the record by which nkt_hf asks it."
    kind = "an adapter for" if is_lora else "a fine-tuned"
    return f"It is {kind} `{base}`, {_METHOD}."


def _training_data(record: ModelRecord, evaluated_caveats: Sequence[str]) -> str:
    sources = [[source["name"], f"{source['rows']:,}"] for source in record.datasets]
    parts = [markdown_table(["Source", "Rows"], sources)] if sources else []
    caveats = [*(line for source in record.datasets for line in source["caveats"]), *evaluated_caveats]
    parts += [html.escape(line, quote=False) for line in dict.fromkeys(caveats)]
    return "\n\n".join(parts)
