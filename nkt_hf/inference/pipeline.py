"""The `fact-verification` task of `transformers.pipeline`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from datasets import Dataset, IterableDataset
from transformers import Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from nkt_hf.inference.predictor import Predictor, as_row
from nkt_hf.inference.reader import Row, characters_of, chunks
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

    def preprocess(self, row: Mapping[str, Any], num_labels: int = 3) -> Row:
        return as_row({"num_labels": num_labels, **row} if isinstance(row, Mapping) else row)

    def _forward(self, row: Row) -> Verdict:
        [verdict] = self.verifier.stream([row])
        return verdict

    def postprocess(self, verdict: Verdict) -> dict[str, Any]:
        fields = verdict.to_dict()
        return {name: fields[name] for name in ("label", "probabilities", "truncated", "spans")}

    def get_iterator(
        self, inputs: Iterable[Any], num_workers: int, batch_size: int, preprocess_options: dict[str, int], *_: Any
    ) -> Iterator[dict[str, Any]]:
        """Give the verifier each batch as text. It tokenizes and pads by itself, so no `DataLoader` is needed."""
        rows = (self.preprocess(row, **preprocess_options) for row in inputs)
        for batch in chunks(rows, batch_size, characters_of):
            yield from map(self.postprocess, self.verifier.stream(batch))


def register_pipeline() -> None:
    """Make `transformers.pipeline("fact-verification", model=...)` work.

    Example:
        >>> from transformers import pipeline
        >>> nkt_hf.register_pipeline()
        >>> check = pipeline("fact-verification", model="google/flan-t5-small")
        >>> list(check({"claim": "Mars has no moons.", "evidence": "Mars has two moons."}))
        ['label', 'probabilities', 'truncated', 'spans']
    """
    if TASK not in PIPELINE_REGISTRY.get_supported_tasks():
        PIPELINE_REGISTRY.register_pipeline(TASK, FactVerificationPipeline, pt_model=(_ModelWithRecord,), type="text")
