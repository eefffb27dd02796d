"""Where a server listens."""

import socket
from ipaddress import ip_address

from nkt_hf.errors import OptionError


def bound_socket(host: str, port: int) -> socket.socket:
    """Bind the port without listening yet, so that a port in use is reported before the model loads."""
    try:
        # asyncio sets TCP_NODELAY only on sockets whose protocol is IPPROTO_TCP.
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, proto=socket.IPPROTO_TCP)[0]
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except OSError as error:
        raise OptionError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from error
    return bound


def is_loopback(bound: socket.socket) -> bool:
    return ip_address(bound.getsockname()[0]).is_loopback


def url_of(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
