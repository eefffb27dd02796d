"""Let FSDP shard a model whose encoder and decoder share their embeddings."""

from collections.abc import MutableMapping
from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel

from nkt_hf.errors import OptionError


def unite_embeddings(model: PreTrainedModel) -> None:
    """Replace T5's three tied embedding modules by one. FSDP would shard them separately, and then fail."""
    embeddings, head = model.get_input_embeddings(), model.get_output_embeddings()
    model.set_input_embeddings(embeddings)
    others = [module for module in model.modules() if isinstance(module, nn.Embedding) and module is not embeddings]
    if any(module.weight is head.weight for module in others):
        raise OptionError(
            f"Accelerate's FSDP cannot shard a {type(model).__name__}, whose head is tied to its decoder's embeddings "
            "alone. Train it on several GPUs without FSDP."
        )

    # A sharded checkpoint stores a module under one name only, so drop the aliases to save and add them to load.
    modules = model.named_modules(remove_duplicate=False)
    first, *aliases = (f"{name}.weight" for name, module in modules if module is embeddings)

    def drop_aliases(module: nn.Module, state: MutableMapping[str, Tensor], prefix: str, *others: Any) -> None:
        for alias in aliases:
            state.pop(prefix + alias, None)

    def add_aliases(module: nn.Module, state: MutableMapping[str, Tensor], prefix: str, *others: Any) -> None:
        if prefix + first in state:
            state.update({prefix + alias: state[prefix + first] for alias in aliases})

    model.register_state_dict_post_hook(drop_aliases)
    model.register_load_state_dict_pre_hook(add_aliases)
