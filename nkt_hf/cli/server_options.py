"""The flags that `nkt serve` and `nkt demo` share."""

import argparse
import os

from nkt_hf.cli.logs import add_log_options
from nkt_hf.cli.model_options import add_checker_options

_LAST_PORT = 65535


def add_server_options(parser: argparse.ArgumentParser, port: int) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="The address to listen on (default: this machine only).")
    parser.add_argument("--port", type=_port, default=port, help=f"The port, or 0 for any free one (default: {port}).")
    add_checker_options(parser)
    add_log_options(parser)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > _LAST_PORT:
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to {_LAST_PORT}, and not {text!r}")
    return int(text)


def limit_kernel_caches() -> None:
    """Torch and oneDNN each cache CPU kernels for 1,024 input shapes. In a server, those caches grow to 300 MiB."""
    for name in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(name, "128")
