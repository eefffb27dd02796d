"""Write a model card: usage, scores, training data and settings."""

import html
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard, ModelCardData, hf_hub_download, hf_hub_url

from nkt_hf.data.specs import public_name
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING
from nkt_hf.markdown import markdown_table
from nkt_hf.models.adapters import Model, is_adapter
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.registry import backbone_of

logger = logging.getLogger(__name__)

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
_LICENCE = "It is that of the starting model. The training data may have narrower terms of its own."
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
        caveats: Notes on the evaluated data, such as that it is partial.
        metadata: Fields of the card's header, such as `license` or more `tags`.
    """
    base = metadata.pop("base_model", None) or (model.name_or_path and public_name(model.name_or_path))
    inherited = _header_of(model.name_or_path)
    is_on_the_hub = "/" in base and base != name
    own_licence = metadata.pop("license", None)
    keeps_licence = own_licence in (None, inherited.license)
    licence = _licence_of(inherited, model.name_or_path) if keeps_licence else {"license": own_licence}
    header = ModelCardData(
        pipeline_tag="text-ranking" if record.task == EVIDENCE_LEARNING else backbone_of(model).pipeline_tag,
        library_name="peft" if is_adapter(model) else "transformers",
        base_model=base if is_on_the_hub else inherited.base_model,
        language=metadata.pop("language", None) or _language_codes(inherited.language) or "en",
        tags=["nkt_hf", _TAGS[record.task], *metadata.pop("tags", ())],
        **licence | metadata,
    )
    origin = _origin(base or model.config.model_type, is_adapter(model), trained=bool(record.datasets or settings))
    example = _EXAMPLES[record.task].format(name=name)
    stock_usage = backbone_of(model).usage(name, record, is_adapter(model))
    sections = {
        "Use": f"```python\nimport nkt_hf\n\n{example}\n```\n\n{stock_usage}",
        "Scores": scores.strip() or "None were measured.",
        "Training data": _training_data(record, caveats),
        "Settings": settings,
        "Licence": _LICENCE if header.license and header.license == inherited.license else "",
    }
    parts = [
        f"---\n{header.to_yaml()}\n---",
        f"# {html.escape(name)}",
        f"{_PURPOSES[record.task]} {origin} It judges the\nevidence that it is given, and not whether a claim is true.",
        *(f"## {title}\n\n{text.strip()}" for title, text in sections.items() if text),
    ]
    return "\n\n".join(parts) + "\n"


def _header_of(name: str) -> Any:
    """Return the header of the starting model's card. It is empty if the card is missing or cannot be fetched."""
    try:
        path = Path(name, CARD_NAME) if name and Path(name).is_dir() else Path(hf_hub_download(name, CARD_NAME))
        return ModelCard(path.read_text(encoding="utf-8"), ignore_metadata_errors=True).data
    except Exception as error:  # The client's HTTP, validation and offline errors share no other base.
        logger.debug("The card of %s cannot be read: %s", name, error)
        return ModelCardData()


def _licence_of(header: Any, name: str) -> dict[str, str | None]:
    """Return a header's licence fields. A link to a file of a Hub model becomes a URL, since the file is not copied."""
    link = header.license_link
    if link and "://" not in link and not Path(name).is_dir():
        link = hf_hub_url(name, link, endpoint="https://huggingface.co")
    return {"license": header.license, "license_name": header.license_name, "license_link": link}


def _language_codes(language: Any) -> Any:
    """PyYAML reads an unquoted `no`, the code of Norwegian, as false."""
    if isinstance(language, list):
        return list(map(_language_codes, language))
    return "no" if language is False else language


def settings_table(settings: Mapping[str, Any]) -> str:
    return markdown_table(["Setting", "Value"], settings.items())


def card_sections(path: Path) -> dict[str, str]:
    """Return the text under each heading of a card."""
    _, *parts = re.split(r"^## (.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {title: text.strip() for title, text in zip(parts[::2], parts[1::2], strict=True)}


def _origin(base: str, is_lora: bool, trained: bool) -> str:
    base = base.replace("`", "")
    if not trained:
        return f"It is `{base}`, saved with the prompt and labels that nkt_hf uses for it."
    kind = "an adapter for" if is_lora else "a fine-tuned"
    return f"It is {kind} `{base}`, {_METHOD}."


def _training_data(record: ModelRecord, evaluated_caveats: Sequence[str]) -> str:
    sources = [[one["name"], f"{one['rows']:,}", one.get("terms", "not known")] for one in record.datasets]
    parts = [markdown_table(["Source", "Rows", "Terms"], sources)] if sources else []
    caveats = [*(line for source in record.datasets for line in source["caveats"]), *evaluated_caveats]
    parts += [html.escape(line, quote=False) for line in dict.fromkeys(caveats)]
    return "\n\n".join(parts)
