"""The flags that `nkt serve` and `nkt demo` share."""

import argparse
import os
import re
import sys

from nkt_hf.cli.logs import add_log_options
from nkt_hf.cli.model_options import add_checker_options

_LAST_PORT = 65535
_SWITCH_SECONDS = 0.0002


def add_server_options(parser: argparse.ArgumentParser, port: int) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="The address to listen on (default: this machine only).")
    parser.add_argument("--port", type=_port, default=port, help=f"The port, or 0 for any free one (default: {port}).")
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        type=_host_name,
        action="append",
        default=[],
        help="A name that a proxy serves it under. A request with another site's Host or Origin is refused.",
    )
    parser.add_argument("--root-path", type=_root_path, default="", help="The path that a proxy serves it under.")
    add_checker_options(parser)
    add_log_options(parser)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > _LAST_PORT:
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to {_LAST_PORT}, and not {text!r}")
    return int(text)


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*", text.lower(), re.ASCII):
        raise argparse.ArgumentTypeError(f"give a name alone, such as example.org, and not {text!r}")
    return text.lower()


def _root_path(text: str) -> str:
    if not re.fullmatch(r"(?:/[\w.~@-]+)*/?", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"give a path such as /nkt, and not {text!r}")
    return text.rstrip("/")


def switch_threads_sooner() -> None:
    """Torch releases the GIL at each operation. Beside a busy thread, it would wait 5 ms each time to get it back."""
    sys.setswitchinterval(_SWITCH_SECONDS)


def limit_kernel_caches() -> None:
    """Torch and oneDNN each cache CPU kernels for 1,024 input shapes. In a server, those caches grow to 300 MiB."""
    for name in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(name, "128")
