"""The flags of the commands that run a verifier."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nkt_hf.inference.verifier import Verifier


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    group.add_argument("--model", required=True, help="A checkpoint's folder or Hub id, or google/flan-t5-base.")
    group.add_argument("--revision", help="The branch or commit of a model on the Hub.")
    group.add_argument("--device", help="cpu, cuda, cuda:1 and so on (default: the accelerator, if there is one).")
    group.add_argument("--precision", help="fp32, bf16 or int8 (default: bf16 on a GPU, otherwise fp32).")
    group.add_argument("--batch-size", "--batch_size", type=int, help="The most rows in a batch.")
    group.add_argument("--max-length", "--max_length", type=int, help="The most tokens in a prompt.")


def load_verifier(flags: argparse.Namespace) -> tuple["Verifier", bool]:
    """Return the verifier, shared among the processes of `accelerate launch`, and whether this is the main one."""
    import torch
    from accelerate import PartialState

    from nkt_hf.inference.verifier import Verifier

    state = PartialState(cpu=flags.device == "cpu" or not torch.accelerator.is_available())
    verifier = Verifier.from_pretrained(
        flags.model,
        revision=flags.revision,
        device=flags.device or state.device,
        precision=flags.precision,
        batch_size=flags.batch_size,
        max_length=flags.max_length,
        distributed=True,
    )
    return verifier, state.is_main_process
