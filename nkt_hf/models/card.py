"""The card of a trained checkpoint: its data, its settings and the scores that were measured."""

import html
from collections.abc import Mapping
from typing import Any

from huggingface_hub import ModelCardData

from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.markdown import markdown_table
from nkt_hf.models.record import ModelRecord

_CARD = """\
---
{metadata}
---

# {name}

{purpose} It is {kind} `{base}`, trained with nkt_hf on the
weighted objective of Feng et al., *NKT: Evidence-aware Inference for Neutralized Zero-shot Transfer*. It judges the
evidence that it is given, and not whether a claim is true.

## Use

```python
import nkt_hf

{ours}
```

{stock}

## Scores

{scores}

## Training data

{data}
{caveats}
## Settings

{settings}
"""


_VERIFIER = """\
verifier = nkt_hf.Verifier.from_pretrained({name!r})
verifier.predict(claims=["Mars has no moons."], evidence=["Mars has two moons."], num_labels=2)"""

_RANKER = """\
ranker = nkt_hf.EvidenceRanker.from_pretrained({name!r})
ranker.rank("Mars has no moons.", ["Venus is hot.", "Mars has two moons."], top_k=1)"""

_GENERATE = """\
Without nkt_hf, ask for one token. {words}.

```python
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained({name!r})
model = AutoModelForSeq2SeqLM.from_pretrained({name!r}){needs}
{templates}
inputs = tokenizer(two_way.format(claim="Mars has no moons.", evidence="Mars has two moons."), return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs, max_new_tokens=1)[0], skip_special_tokens=True))
```

nkt_hf also cuts the evidence to fit {max_length} tokens, spells out characters such as `<` that the vocabulary lacks,
keeps a two-way answer to the two labels, and divides the logits by {temperature:.3g}."""

_CLASSIFY = """\
Without nkt_hf, give it the {order} as a pair. {words}.

```python
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained({name!r})
model = AutoModelForSequenceClassification.from_pretrained({name!r}{classes}){needs}
print(model(**tokenizer({pair}, return_tensors="pt")).logits)
```

nkt_hf also cuts the evidence to fit {max_length} tokens, keeps a two-way answer to the two labels, and divides the
logits by {temperature:.3g}."""


def model_card(
    name: str,
    base: str,
    is_adapter: bool,
    record: ModelRecord,
    settings: Mapping[str, Any],
    scores: str,
    caveats: list[str],
) -> str:
    """Return the card's text. `base` is a Hub id, or a folder's name; `caveats` are those of the evaluated data."""
    ranks = record.task == EVIDENCE_LEARNING
    metadata = ModelCardData(
        library_name="peft" if is_adapter else "transformers",
        base_model=base if "/" in base else None,
        language="en",
        tags=["nkt_hf", "evidence-ranking" if ranks else "fact-verification"],
    )
    pair = ['"Mars has no moons."', '"Mars has two moons."']
    stock = (_CLASSIFY if record.is_classifier else _GENERATE).format(
        name=name,
        needs="  # needs peft" if is_adapter else "",
        classes=f", num_labels={len(record.label_words)}, ignore_mismatched_sizes=True" if is_adapter else "",
        words=", ".join(f"`{word}` means {label}" for label, word in record.label_words.items()),
        templates="\n".join(f"{system.replace('-', '_')} = {text!r}" for system, text in record.templates.items()),
        order="claim and then the passage" if ranks else "evidence and then the claim",
        pair=", ".join(pair if ranks else pair[::-1]),
        max_length=record.max_length,
        temperature=record.temperature,
    )
    notes = dict.fromkeys([*(line for source in record.datasets for line in source["caveats"]), *caveats])
    return _CARD.format(
        metadata=metadata.to_yaml(),
        name=html.escape(name),
        base=base.replace("`", ""),
        purpose="Ranks passages as evidence for a claim."
        if ranks
        else "Says whether evidence supports or refutes a claim.",
        kind="a LoRA adapter for" if is_adapter else "a fine-tuned",
        ours=(_RANKER if ranks else _VERIFIER).format(name=name),
        stock=stock,
        scores=scores.strip() or "None were measured.",
        data=markdown_table(
            ["Source", "Rows"], ([source["name"], f"{source['rows']:,}"] for source in record.datasets)
        ),
        caveats="".join(f"\n{html.escape(line, quote=False)}\n" for line in notes),
        settings=markdown_table(["Setting", "Value"], settings.items()),
    )
