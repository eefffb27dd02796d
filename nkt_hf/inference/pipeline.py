"""The `fact-verification` task of `transformers.pipeline`."""

from collections.abc import Mapping
from typing import Any

import torch
from transformers import Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from nkt_hf.inference.reader import HUB_OPTIONS
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.inference.verifier import Verifier, as_row
from nkt_hf.models.checkpoint import find_record, load_checkpoint, ready_to_predict

TASK = "fact-verification"


class _ModelWithRecord:
    """Loads the pipeline's model. Only here is an adapter's own name known: afterwards, all is named for its base."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> Any:
        loaded = load_checkpoint(name, **{key: options[key] for key in HUB_OPTIONS if key in options})
        model = ready_to_predict(loaded.model, "cpu")
        model.nkt_record = loaded.record
        return model


class FactVerificationPipeline(Pipeline):
    """Takes `{"claim": ..., "evidence": ...}`, or a list or a stream of them, and gives each one's `Verdict` as a dict.

    `num_labels` is 3 unless the call or the row says 2.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        record = getattr(self.model, "nkt_record", None) or find_record(self.tokenizer.name_or_path)
        self.verifier = Verifier(self.model, self.tokenizer, record)

    def _sanitize_parameters(
        self, num_labels: int | None = None
    ) -> tuple[dict[str, int], dict[str, int], dict[str, int]]:
        return ({} if num_labels is None else {"num_labels": num_labels}), {}, {}

    def preprocess(self, row: Mapping[str, Any], num_labels: int = 3) -> dict[str, Any]:
        claim, evidence, size = as_row({"num_labels": num_labels, **row} if isinstance(row, Mapping) else row)
        encoded = self.verifier.prompter.encode([claim], [evidence], [size])
        input_ids = torch.tensor(encoded.input_ids)
        return {
            "input_ids": input_ids,
            "attention_mask": torch.ones_like(input_ids),
            **({"token_type_ids": torch.tensor(encoded.token_type_ids)} if encoded.token_type_ids else {}),
            "num_labels": torch.tensor([size]),
            "truncated": torch.tensor(encoded.truncated),
        }

    def _forward(self, batch: dict[str, Any]) -> dict[str, Any]:
        unpadded = {
            name: [ids[mask.bool()].tolist() for ids, mask in zip(batch[name], batch["attention_mask"], strict=True)]
            for name in ("input_ids", "token_type_ids")
            if name in batch
        }
        logits = torch.from_numpy(
            self.verifier.scorer.logits(unpadded["input_ids"], int, unpadded.get("token_type_ids"))
        )
        return {"logits": logits, "num_labels": batch["num_labels"], "truncated": batch["truncated"]}

    def postprocess(self, output: dict[str, Any]) -> dict[str, Any]:
        logits, size, truncated = output["logits"][0].numpy(), int(output["num_labels"]), bool(output["truncated"])
        verdict = Verdict.from_logits(logits, size, truncated, self.verifier.record.temperature)
        return {"label": verdict.label, "probabilities": verdict.probabilities, "truncated": verdict.truncated}


def register_pipeline() -> None:
    """Make `transformers.pipeline("fact-verification", model=...)` work."""
    if TASK not in PIPELINE_REGISTRY.get_supported_tasks():
        PIPELINE_REGISTRY.register_pipeline(TASK, FactVerificationPipeline, pt_model=(_ModelWithRecord,), type="text")
