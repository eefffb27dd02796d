"""Keep other sites' pages from a server: a browser sends their requests to loopback too."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class OwnHosts:
    """ASGI middleware that refuses a request whose `Host` or `Origin` is neither loopback nor one of the `names`.

    `Origin` shows a request from another site's page. `Host` shows one from a site whose name resolves to this machine.
    If `names` is None, every request passes.
    """

    def __init__(self, app: ASGIApp, names: Collection[str] | None) -> None:
        self.app, self.names = app, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        header = None if scope["type"] == "lifespan" else self._foreign_header(Headers(scope=scope))
        if header is None:
            await self.app(scope, receive, send)
            return
        detail = f"The request's {header} is not this server. Its owner can allow that name with --allow-host."
        await JSONResponse({"detail": detail}, 403)(scope, receive, send)

    def _foreign_header(self, headers: Headers) -> str | None:
        if not all(self._is_own(f"//{host}") for host in headers.getlist("host")):
            return "Host"
        return None if all(map(self._is_own, headers.getlist("origin"))) else "Origin"

    def _is_own(self, url: str) -> bool:
        if self.names is None:
            return True
        try:
            name = urlsplit(url).hostname or ""
            return name == "localhost" or name in self.names or ip_address(name).is_loopback
        except ValueError:
            return False
