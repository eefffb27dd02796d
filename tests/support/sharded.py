"""Shard each family by FSDP on CPU processes, take a step, save, and resume. As a script, it writes what it found."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
import transformers
from accelerate import FullyShardedDataParallelPlugin, PartialState
from accelerate import utils as fsdp
from support import families, tiny
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_model_state_dict

from nkt_hf.models.adapters import base_model
from nkt_hf.models.registry import backbone_of
from nkt_hf.training.sharding import name_layers


def make(name):
    family, _, variant = name.partition(" ")
    model, tokenizer = families.make(family)
    if variant == "tied":
        return tiny.make_t5(tokenizer, flan=False).eval()
    return families.with_trained_lora(model) if variant == "lora" else model


def shard(model, state):
    """Accelerate turns FSDP on only for a GPU, so a namespace stands in for its Accelerator."""
    backbone_of(model).prepare_training(model, fp16=False, fsdp=True)
    plugin = FullyShardedDataParallelPlugin(
        fsdp_version=2,
        cpu_ram_efficient_loading=False,
        auto_wrap_policy="transformer_based_wrap",
        state_dict_type="FULL_STATE_DICT",
    )
    name_layers(plugin, base_model(model))
    shared = ("num_processes", "process_index", "is_main_process", "wait_for_everyone", "device")
    accelerator = SimpleNamespace(
        state=SimpleNamespace(fsdp_plugin=plugin),
        mixed_precision="no",
        is_fsdp2=True,
        **{name: getattr(state, name) for name in shared},
    )
    return fsdp.fsdp2_prepare_model(accelerator, model), plugin, accelerator


def optimizer_of(model):
    return torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], 0.01)


def losses(model, optimizer, steps):
    input_ids = torch.tensor([[5, 6, 7, 8]])
    inputs = backbone_of(model).model_inputs(model, {"input_ids": input_ids, "attention_mask": input_ids > 0})
    found = []
    for _ in range(steps):
        loss = model(**inputs).logits.square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        found.append(loss.item())
    return found


def export_error(model, weights, folder):
    """Save the gathered weights as `Trainer.save_model` does, and return how far the loaded ones are from them."""
    model.save_pretrained(folder, state_dict=dict(weights))
    if not folder.joinpath("model.safetensors").exists():  # Only the main process writes.
        return 0
    loaded = load_model(folder).state_dict()
    return max((loaded[name] - weight).abs().max().item() for name, weight in weights.items())


def load_model(folder):
    config = transformers.AutoConfig.from_pretrained(folder)
    return getattr(transformers, config.architectures[0]).from_pretrained(folder)


def main(folder, *names):
    state, report = PartialState(cpu=True), {}
    for name in names:
        checkpoint = Path(folder, name)
        whole = make(name)
        model, plugin, accelerator = shard(make(name), state)
        optimizer = optimizer_of(model)
        found = losses(model, optimizer, 1)
        fsdp.save_fsdp_model(plugin, accelerator, model, checkpoint, adapter_only=True)
        fsdp.save_fsdp_optimizer(plugin, accelerator, optimizer, model, checkpoint)

        model, plugin, accelerator = shard(make(name), state)
        optimizer = optimizer_of(model)
        fsdp.load_fsdp_model(plugin, accelerator, model, checkpoint, adapter_only=True)
        fsdp.load_fsdp_optimizer(plugin, accelerator, optimizer, model, checkpoint)
        exported = get_model_state_dict(model, options=StateDictOptions(full_state_dict=True))
        report[name] = {
            "exported": 0
            if name.endswith("lora")
            else export_error(model, exported, Path(folder, f"{name} {state.process_index}")),
            "whole": losses(whole, optimizer_of(whole), 3),
            "resumed": found + losses(model, optimizer, 2),
            "layers": plugin.transformer_cls_names_to_wrap,
        }
    if state.is_main_process:
        Path(folder, "report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
