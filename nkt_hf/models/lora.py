"""Put a new LoRA adapter on a model."""

from nkt_hf.errors import OptionError
from nkt_hf.models.adapters import Model, is_adapter
from nkt_hf.models.registry import backbone_of


def with_lora(model: Model, rank: int) -> Model:
    from peft import LoraConfig, get_peft_model
    from peft.utils import TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING

    if is_adapter(model):
        raise OptionError("The model is an adapter already, and is trained further as one. Leave out --lora_rank.")
    backbone = backbone_of(model)
    options = backbone.lora_options(model)
    if model.config.model_type not in TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING:
        options.setdefault("target_modules", "all-linear")
    return get_peft_model(model, LoraConfig(task_type=backbone.peft_task, r=rank, lora_alpha=2 * rank, **options))
