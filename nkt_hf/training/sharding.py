"""Tell FSDP which layers to shard, for a model of any kind."""

from accelerate import FullyShardedDataParallelPlugin
from torch import nn
from transformers import PreTrainedModel


def name_layers(plugin: FullyShardedDataParallelPlugin, model: PreTrainedModel) -> None:
    """Name the classes of the model's stacked layers, unless the config does. DeBERTa does not name its own."""
    if plugin.transformer_cls_names_to_wrap is None:
        plugin.transformer_cls_names_to_wrap = sorted(_stacked_layers(model))


def _stacked_layers(module: nn.Module) -> set[str]:
    if isinstance(module, nn.ModuleList):
        return {type(layer).__name__ for layer in module}
    return {name for child in module.children() for name in _stacked_layers(child)}
