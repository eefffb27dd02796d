"""Helpers for a model that may be wrapped in a PEFT adapter."""

from typing import TYPE_CHECKING, TypeAlias, Union

from accelerate.utils import extract_model_from_parallel
from transformers import PreTrainedModel

if TYPE_CHECKING:
    from peft import PeftConfig, PeftModel

# PEFT is slow to import, and is needed only once there is an adapter.
Model: TypeAlias = Union[PreTrainedModel, "PeftModel"]


def adapter_configs(model: Model) -> list["PeftConfig"]:
    """Return the config of each adapter that the model holds."""
    return list(getattr(model, "peft_config", {}).values())


def is_adapter(model: Model) -> bool:
    return bool(adapter_configs(model))


def base_model(model: Model) -> PreTrainedModel:
    """Return the Transformers model inside the wrappers of PEFT, DDP and `torch.compile`."""
    model = extract_model_from_parallel(model, keep_torch_compile=False)
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def merged(model: Model) -> Model:
    """Merge an adapter into its base model. A prompt-learning adapter cannot be merged, and is returned unchanged."""
    if hasattr(model, "merge_and_unload") and not model.active_peft_config.is_prompt_learning:
        return model.merge_and_unload()
    return model
