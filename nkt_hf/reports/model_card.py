"""The card of a trained checkpoint: its data, its settings and the scores that were measured."""

from collections.abc import Mapping
from typing import Any

from huggingface_hub import ModelCardData

from nkt_hf.models.record import ModelRecord
from nkt_hf.reports.tables import Scores, comparison_table, markdown_table

_CARD = """\
---
{metadata}
---

# {name}

Says whether evidence supports or refutes a claim. It is {kind} `{base}`, trained with nkt_hf on the
weighted objective of Feng et al., *NKT: Evidence-aware Inference for Neutralized Zero-shot Transfer*. It judges the
evidence that it is given, and not whether a claim is true.

## Use

```python
import nkt_hf

verifier = nkt_hf.Verifier.from_pretrained({name!r})
verifier.predict(claims=["Mars has no moons."], evidence=["Mars has two moons."], num_labels=2)
```

Without nkt_hf, ask for one token. {words}.

```python
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained({name!r})
model = AutoModelForSeq2SeqLM.from_pretrained({name!r}){needs}
two_way = {two_way!r}
three_way = {three_way!r}
inputs = tokenizer(two_way.format(claim="Mars has no moons.", evidence="Mars has two moons."), return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs, max_new_tokens=1)[0], skip_special_tokens=True))
```

`Verifier` also cuts the evidence to fit {max_length} tokens, spells out characters such as `<` that the vocabulary
lacks, and keeps a two-way answer to the two labels.

## Scores

{scores}

## Training data

{data}
{caveats}
## Settings

{settings}
"""


def model_card(
    name: str,
    base: str,
    is_adapter: bool,
    record: ModelRecord,
    settings: Mapping[str, Any],
    before: Scores,
    after: Scores,
    caveats: list[str],
) -> str:
    """Return the card's text. `base` is a Hub id, or a folder's name; `caveats` are those of the evaluated data."""
    metadata = ModelCardData(
        library_name="peft" if is_adapter else "transformers",
        base_model=base if "/" in base else None,
        language="en",
        tags=["nkt_hf", "fact-verification"],
    )
    notes = dict.fromkeys([*(line for source in record.datasets for line in source["caveats"]), *caveats])
    return _CARD.format(
        metadata=metadata.to_yaml(),
        name=name,
        base=base,
        kind="a LoRA adapter for" if is_adapter else "a fine-tuned",
        needs="  # needs peft" if is_adapter else "",
        words=", ".join(f"`{word}` means {label}" for label, word in record.label_words.items()),
        two_way=record.template(2),
        three_way=record.template(3),
        max_length=record.max_length,
        scores=comparison_table(before, after) if after else "None were measured.",
        data=markdown_table(
            ["Source", "Rows"], ([source["name"], f"{source['rows']:,}"] for source in record.datasets)
        ),
        caveats="".join(f"\n{line}\n" for line in notes),
        settings=markdown_table(["Setting", "Value"], settings.items()),
    )
