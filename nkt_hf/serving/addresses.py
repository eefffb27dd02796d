"""Where a server listens."""

import socket
from collections.abc import Collection
from ipaddress import ip_address

from nkt_hf.errors import OptionError


def bound_socket(host: str, port: int) -> socket.socket:
    """Bind the port without listening yet, so that a port in use is reported before the model loads."""
    # On Windows, SO_REUSEADDR would let two servers share a port.
    option = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
    try:
        # asyncio sets TCP_NODELAY only on sockets whose protocol is IPPROTO_TCP.
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP)
        family, kind, protocol, _, address = found[0]
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, option, 1)
        bound.bind(address)
    except OSError as error:
        raise OptionError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from error
    return bound


def is_loopback(bound: socket.socket) -> bool:
    return ip_address(bound.getsockname()[0]).is_loopback


def own_names(host: str, on_loopback: bool, allowed: Collection[str]) -> set[str] | None:
    """Return a server's names besides loopback's. None is any name, since a public server cannot know its own."""
    return {host.lower(), *allowed} if on_loopback or allowed else None


def url_of(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
