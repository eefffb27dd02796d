"""BART-gen (Pan et al., section 4.2): a model that writes a claim for a label, entities and evidence."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from pydantic import NonNegativeInt, PositiveInt, with_config
from transformers import pipeline, set_seed

from nkt_hf.data import schema
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.specs import load_spec
from nkt_hf.data.splits import sample
from nkt_hf.errors import CheckpointError, DataError, OptionError
from nkt_hf.job.validation import CONFIG, ArgumentsByName
from nkt_hf.labels import LABELS, NOT_SUPPORTED, label_system
from nkt_hf.models import defaults
from nkt_hf.models.adapters import base_model
from nkt_hf.models.batching import map_by_length
from nkt_hf.models.checkpoint import Checkpoint, load_checkpoint
from nkt_hf.models.precision import Device, ready_to_predict, weight_dtype
from nkt_hf.models.seq2seq.backbone import Seq2Seq
from nkt_hf.models.weights import STOCK_LAYERS, explained, model_name
from nkt_hf.models.work_folder import WorkFolder, key_of, model_identity
from nkt_hf.training.fitting import fit_loaded

logger = logging.getLogger(__name__)

CLAIMS_PER_PASSAGE = 6
_INPUT_TOKENS, _CLAIM_TOKENS = 256, 48
_BATCH = 48
_SAMPLING = {"do_sample": True, "top_k": 10, "num_beams": 1, "early_stopping": False}


@with_config(CONFIG)
@dataclass(frozen=True)
class Generation:
    """How claims are generated and checked.

    Attributes:
        source: The labelled rows that the generator learns from.
        source_rows: The size of a random sample of them. None uses all.
        model: The pretrained model to fine-tune as the generator.
        training: Its training arguments.
        ner: A token classification model that finds entities.
        filter: The verifier that must agree with a claim's label for it to be kept.
        judge: Another verifier, which measures how many labels are right before and after the filter.
        passages: The size of a random sample of the target's passages. None uses all.
        seed: The seed for sampling rows, entities and tokens.
    """

    source: str = "fever_sent"
    source_rows: PositiveInt | None = None
    model: str = "facebook/bart-base"
    training: ArgumentsByName = field(default_factory=dict)
    ner: str = "dslim/bert-base-NER"
    filter: str = defaults.NLI
    judge: str | None = None
    passages: PositiveInt | None = None
    seed: NonNegativeInt = 0

    def __post_init__(self) -> None:
        if self.judge == self.filter:
            raise OptionError("The judge must be another model than the filter, which agrees with itself.")


def generator_input(label: str, entities: Sequence[str], evidence: str) -> str:
    return f"[LABEL] {label.replace('_', ' ')} [NER] {', '.join(entities)} [EVIDENCE] {evidence}"


def find_entities(texts: Sequence[str], ner: str, device: Device = None) -> list[list[str]]:
    """Return the distinct named entities of each text, spelled as they are there."""
    with explained(f"the entity model {ner}"):
        tagger = pipeline(
            "token-classification",
            model_name(ner),
            aggregation_strategy="first",
            device=device,
            model_kwargs=dict(STOCK_LAYERS),
        )
    tagged = map_by_length(partial(tagger, batch_size=16), texts, map(len, texts), 16, "Finding entities")
    return [
        list(dict.fromkeys(text[span["start"] : span["end"]].strip() for span in spans))
        for text, spans in zip(texts, tagged, strict=True)
    ]


def train_generator(rows: Dataset, settings: Generation, folder: Path) -> None:
    """Fine-tune a model to generate each row's claim from its label, the claim's entities and the evidence."""
    loaded = load_checkpoint(settings.model, trainable=True)
    if not Seq2Seq().owns(base_model(loaded.model)):
        raise CheckpointError(
            f"{settings.model} is not a sequence-to-sequence model. Use one such as {Generation.model}."
        )
    labels, _ = schema.verification_labels(rows)
    problem = "it is labelled not_supported, which does not say what kind of claim to write."
    schema.refuse_rows(rows, labels == NOT_SUPPORTED, problem)
    claims, evidence = schema.claims_and_evidence(rows)
    entities = find_entities(claims, settings.ner)
    inputs = list(map(generator_input, (LABELS[label] for label in labels), entities, evidence))
    tokens = {
        "input_ids": loaded.tokenizer(inputs, truncation=True, max_length=_INPUT_TOKENS)["input_ids"],
        "labels": loaded.tokenizer(text_target=claims, truncation=True, max_length=_CLAIM_TOKENS)["input_ids"],
    }
    arguments = {"learning_rate": 5e-5, "num_train_epochs": 1, "train_sampling_strategy": "group_by_length"}
    done = fit_loaded(loaded, Dataset.from_dict(tokens), arguments | settings.training, settings.seed)
    done.model.save_pretrained(folder)
    done.tokenizer.save_pretrained(folder)


def write_claims(
    target: Dataset, generator: str, settings: Generation, device: Device = None, precision: str | None = None
) -> list[dict[str, Any]]:
    """Return six claims for each distinct passage, with equal numbers for each label and with different entities."""
    sizes = schema.column(target, "num_labels").to_pylist()
    texts = zip(schema.texts(target, "evidence").to_pylist(), sizes, strict=True)
    passages = list({text: size for text, size in texts if text.strip()}.items())
    if not passages:
        raise DataError("The target has no evidence to write claims for.")
    rng = np.random.default_rng(settings.seed)
    passages = [passages[at] for at in np.sort(rng.permutation(len(passages))[: settings.passages])]
    found = find_entities([text for text, _ in passages], settings.ner, device)
    wanted = []
    for number, ((text, size), entities) in enumerate(zip(passages, found, strict=True)):
        picks = [entities[at] for at in rng.permutation(len(entities))]
        for turn in range(CLAIMS_PER_PASSAGE // size):
            entity = picks[turn] if turn < len(picks) else ""
            wanted += [
                {"id": f"{number}-{turn}-{label}", "evidence": text, "label": label, "num_labels": size}
                | {"group": str(number), "entity": entity}
                for label in label_system(size)
            ]
    inputs = [generator_input(row["label"], [row["entity"]], row["evidence"]) for row in wanted]
    set_seed(settings.seed)
    claims = _generate(load_checkpoint(generator), inputs, device, precision)
    return [row | {"claim": claim} for row, claim in zip(wanted, claims, strict=True)]


@torch.no_grad()
def _generate(loaded: Checkpoint, inputs: list[str], device: Device, precision: str | None) -> list[str]:
    """Generate by sampling. Greedy decoding would repeat the claims of a passage with fewer than two entities."""
    model, tokenizer = ready_to_predict(loaded.model, device), loaded.tokenizer
    model = model.to(weight_dtype(precision, model))

    def write(texts: list[str]) -> list[str]:
        batch = tokenizer(texts, padding=True, truncation=True, max_length=_INPUT_TOKENS, return_tensors="pt")
        tokens = model.generate(**batch.to(model.device), max_length=_CLAIM_TOKENS, **_SAMPLING)
        return [" ".join(claim.split()) for claim in tokenizer.batch_decode(tokens, skip_special_tokens=True)]

    return map_by_length(write, inputs, map(len, inputs), _BATCH, "Writing claims")


def stored_generator(settings: Generation, store: WorkFolder, data_dir: str | None, table: TableOptions) -> Path:
    """Return the folder of the generator that these settings train. It is trained once."""
    source = sample(load_spec(settings.source, "train", data_dir, table), settings.source_rows, settings.seed)
    models = [model_identity(name) for name in (settings.model, settings.ner)]
    key = key_of(schema.content_digest(source), models, settings.training, settings.seed)
    return store.once("generators", key, lambda to: train_generator(source, settings, to))
