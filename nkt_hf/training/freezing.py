"""Train only a model's upper layers. The others then need no gradient, no optimizer state and no backward pass."""

from torch import nn
from transformers import PreTrainedModel

from nkt_hf.errors import OptionError
from nkt_hf.training.sharding import layer_stacks


def freeze_lower_layers(model: PreTrainedModel, count: int, head: list[nn.Module]) -> None:
    """Freeze the embeddings, and the lowest `count` layers of each stack, such as T5's encoder and its decoder."""
    stacks = layer_stacks(model)
    depth = max(map(len, stacks), default=0)
    if not 0 <= count <= depth:
        raise OptionError(f"freeze_layers must be from 0 to {depth}, the layers of this model, and is {count}.")
    upper = [layer for stack in stacks for layer in stack[count:]]
    pooler = getattr(model.base_model, "pooler", None)
    kept = {weight for part in (*upper, *head, pooler) if part is not None for weight in part.parameters()}
    # A head that is tied to the embeddings stays frozen with them.
    kept -= {layer.weight for layer in model.modules() if isinstance(layer, nn.Embedding)}
    for weight in model.base_model.parameters():
        if weight not in kept:
            weight.requires_grad_(False)
    if not any(weight.requires_grad for weight in model.parameters()):
        raise OptionError(f"freeze_layers={count} leaves nothing to train. Freeze fewer layers.")
