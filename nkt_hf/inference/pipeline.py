"""The `fact-verification` task of `transformers.pipeline`."""

from collections.abc import Mapping
from typing import Any

import torch
from datasets import Dataset, IterableDataset
from torch import Tensor
from transformers import Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from nkt_hf.inference.predictor import Predictor, as_row
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.models.adapters import Model
from nkt_hf.models.checkpoint import HUB_OPTIONS, load_checkpoint
from nkt_hf.models.precision import ready_to_predict
from nkt_hf.models.record_lookup import attach_record
from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS

TASK = "fact-verification"


class _ModelWithRecord:
    """Loads the pipeline's model and attaches its record. Later, an adapter's config names only its base model."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> Model:
        loaded = load_checkpoint(name, **{key: options[key] for key in HUB_OPTIONS if key in options})
        model = ready_to_predict(loaded.model, "cpu")
        attach_record(model, loaded.record)
        return model


class FactVerificationPipeline(Pipeline):
    """Takes `{"claim": ..., "evidence": ...}`, and gives its `Verdict` as a dict.

    A list or a `Dataset` of such rows gives a list, and a generator or an `IterableDataset` gives an iterator.
    `num_labels` is 3 unless the call or the row says 2.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        selection = {name: kwargs.pop(name) for name in SELECTION_OPTIONS if name in kwargs}
        super().__init__(*args, **kwargs)
        self.verifier = Predictor(self.model, self.tokenizer, **selection)
        if self.tokenizer.pad_token is None:  # Many decoders have none, and the pipeline pads batches with it.
            self.tokenizer.pad_token = self.tokenizer.eos_token

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(inputs, Dataset):
            inputs = inputs.to_list()
        elif isinstance(inputs, IterableDataset):
            inputs = (row for row in inputs)
        if isinstance(inputs, list) and not inputs:
            return []
        return super().__call__(inputs, *args, **kwargs)

    def _sanitize_parameters(
        self, num_labels: int | None = None
    ) -> tuple[dict[str, int], dict[str, int], dict[str, int]]:
        preprocess_options = {} if num_labels is None else {"num_labels": num_labels}
        return preprocess_options, {}, {}

    def preprocess(self, row: Mapping[str, Any], num_labels: int = 3) -> dict[str, Tensor]:
        if isinstance(row, Mapping):
            row = {"num_labels": num_labels, **row}
        claim, evidence, size = as_row(row)
        if not evidence.strip():
            self.verifier.warn_of_no_evidence()
        encoded, _ = self.verifier.selector.encode(self.verifier.prompter, [claim], [evidence], [size])
        input_ids = torch.tensor(encoded.input_ids)
        batch = {
            "input_ids": input_ids,
            "attention_mask": torch.ones_like(input_ids),
            "num_labels": torch.tensor([size]),
            "truncated": torch.tensor(encoded.truncated),
        }
        if encoded.token_type_ids:
            batch["token_type_ids"] = torch.tensor(encoded.token_type_ids)
        return batch

    def _forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        def unpadded(name: str) -> list[list[int]]:
            return [ids[mask.bool()].tolist() for ids, mask in zip(batch[name], batch["attention_mask"], strict=True)]

        token_type_ids = unpadded("token_type_ids") if "token_type_ids" in batch else None
        logits = self.verifier.scorer.logits(unpadded("input_ids"), token_type_ids=token_type_ids)
        return {"logits": torch.from_numpy(logits), "num_labels": batch["num_labels"], "truncated": batch["truncated"]}

    def postprocess(self, output: dict[str, Tensor]) -> dict[str, Any]:
        verdict = Verdict.from_logits(
            self.verifier.record.shifted(output["logits"][0].numpy(), int(output["num_labels"])),
            int(output["num_labels"]),
            bool(output["truncated"]),
            self.verifier.record.temperature,
        )
        return {"label": verdict.label, "probabilities": verdict.probabilities, "truncated": verdict.truncated}


def register_pipeline() -> None:
    """Make `transformers.pipeline("fact-verification", model=...)` work.

    Example:
        >>> from transformers import pipeline
        >>> nkt_hf.register_pipeline()
        >>> check = pipeline("fact-verification", model="google/flan-t5-small")
        >>> list(check({"claim": "Mars has no moons.", "evidence": "Mars has two moons."}))
        ['label', 'probabilities', 'truncated']
    """
    if TASK not in PIPELINE_REGISTRY.get_supported_tasks():
        PIPELINE_REGISTRY.register_pipeline(TASK, FactVerificationPipeline, pt_model=(_ModelWithRecord,), type="text")
