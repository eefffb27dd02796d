"""The backbone of decoder-only language models."""

import inspect
from typing import Any

from torch import Tensor
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoModelForCausalLM,
    PreTrainedConfig,
    PreTrainedModel,
)

from nkt_hf.errors import CheckpointError
from nkt_hf.models.adapters import Model, adapter_configs, base_model
from nkt_hf.models.backbone import Batch, Collator, Prompter, Tokenizer, has_class_suffix
from nkt_hf.models.causal.chat import ChatPrompter
from nkt_hf.models.causal.positions import RightPadding, answers, padded_on_the_right
from nkt_hf.models.language_model import LanguageModel
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.tokenizing import check_window, window

# `ForConditionalGeneration` covers decoders that also read images.
_CLASS_SUFFIXES = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_EXAMPLE = """\
prompt = two_way.format(claim="Mars has no moons.", evidence="Mars has two moons.")
if tokenizer.chat_template:
    chat = [dict(role="user", content=prompt)]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, enable_thinking=False, return_tensors="pt")
else:
    inputs = tokenizer(prompt + "\\nAnswer:", return_tensors="pt")
print(tokenizer.decode(model(**inputs).logits[0, -1].argmax()))"""


class CausalLM(LanguageModel):
    trainer = "WeightedCausalLMTrainer"
    peft_task = "CAUSAL_LM"
    auto_class = AutoModelForCausalLM
    example = _EXAMPLE

    def recognizes(self, config: PreTrainedConfig) -> bool:
        is_known = type(config) in MODEL_FOR_CAUSAL_LM_MAPPING
        return is_known and _reads_left_to_right(config) and has_class_suffix(config, *_CLASS_SUFFIXES)

    def owns(self, model: PreTrainedModel) -> bool:
        return _reads_left_to_right(model.config) and has_class_suffix(model, *_CLASS_SUFFIXES)

    def default_length(self, model: Model, tokenizer: Tokenizer) -> int:
        return min(ModelRecord.max_length, window(model.config, tokenizer))

    def prompter(self, model: Model, tokenizer: Tokenizer, record: ModelRecord) -> Prompter:
        _check_positions_can_be_picked(model)
        check_window(record.max_length, model.config, tokenizer)
        return ChatPrompter(tokenizer, record)

    def collator(self, tokenizer: Tokenizer) -> Collator:
        return RightPadding(tokenizer.pad_token_id or 0)

    def model_inputs(self, model: Model, batch: Batch) -> Batch:
        batch = padded_on_the_right(batch)
        positions, _ = answers(batch)
        inputs = {name: value for name, value in batch.items() if name != "labels"}
        return inputs | {"logits_to_keep": positions, "use_cache": False}

    def loss_inputs(self, logits: Tensor, batch: Batch, label_ids: Tensor | None) -> tuple[Tensor, Tensor]:
        _, targets = answers(padded_on_the_right(batch))
        return logits, targets

    def learning_rate(self, rows: int, is_adapter: bool) -> float:
        return 2e-4 if is_adapter else 2e-5

    def lora_options(self, model: PreTrainedModel) -> dict[str, Any]:
        return {"target_modules": "all-linear"}

    def prepare_training(self, model: Model, fp16: bool, fsdp: bool) -> None:
        _check_positions_can_be_picked(model)


def _reads_left_to_right(config: PreTrainedConfig) -> bool:
    """Say whether attention is causal. BERT and XLNet have `LMHeadModel` classes, but are bidirectional by default."""
    if config.is_encoder_decoder or config.model_type == "xlnet":
        return False
    return type(config) not in MODEL_FOR_MASKED_LM_MAPPING or getattr(config, "is_decoder", False)


def _check_positions_can_be_picked(model: Model) -> None:
    """Refuse a model that would silently return the logits of the wrong position."""
    plain = base_model(model)
    if "logits_to_keep" not in inspect.signature(plain.forward).parameters:
        raise CheckpointError(f"{type(plain).__name__} takes no `logits_to_keep`, so its answer cannot be read.")
    if any(config.is_prompt_learning for config in adapter_configs(model)):
        raise CheckpointError("Prompt and prefix tuning move a decoder's answer to another position. Use LoRA.")
