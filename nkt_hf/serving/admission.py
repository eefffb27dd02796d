"""Refuse a request before its body is parsed: for its token, for its size, or because the queue is full."""

import asyncio
import hmac
import logging
import time
import traceback

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nkt_hf.serving.limits import Limits

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "NKT_API_TOKEN"
BODY_SECONDS = 30


class _Refusal(Exception):
    def __init__(self, status: int, detail: str, headers: dict[str, str] | None = None) -> None:
        self.response = JSONResponse({"detail": detail}, status, headers)


class Admission:
    """ASGI middleware for the `routes` that run a model. It never logs a request's content."""

    def __init__(self, app: ASGIApp, routes: tuple[str, ...], limits: Limits, token: str | None) -> None:
        self.app, self.routes, self.limits, self.token = app, routes, limits, token
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if scope["type"] != "http" or scope["method"] != "POST" or path not in self.routes:
            await self.app(scope, receive, send)
            return
        start = time.perf_counter()

        async def logged_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                logger.info("POST %s %d in %.0f ms", path, message["status"], 1000 * (time.perf_counter() - start))
            await send(message)

        try:
            self._admit(Headers(scope=scope))
            self._in_flight += 1
            try:
                await self._answer(scope, await self._body(receive), receive, logged_send)
            finally:
                self._in_flight -= 1
        except _Refusal as refusal:
            await refusal.response(scope, receive, logged_send)

    def _admit(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and hmac.compare_digest(
            given.encode("latin-1"), (self.token or "").encode()
        )
        if self.token and not has_token:
            raise _Refusal(
                401, "Send the server's token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"}
            )
        self._check_size(int(headers.get("content-length", 0)))
        if self._in_flight >= self.limits.max_queue:
            detail = f"The server has {self.limits.max_queue:,} requests, which is max_queue. Try again shortly."
            raise _Refusal(429, detail, {"Retry-After": "1"})

    def _check_size(self, size: int) -> None:
        if size > self.limits.max_body:
            raise _Refusal(413, f"The body is larger than max_body, {self.limits.max_body:,} bytes. Send it in parts.")

    async def _body(self, receive: Receive) -> bytes:
        """Read the body within the size and time limits. A chunked body states no length, and may never end."""
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while True:
                    message = await receive()
                    body += message.get("body", b"")
                    self._check_size(len(body))
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise _Refusal(408, f"The body did not arrive within {BODY_SECONDS} seconds.") from None

    async def _answer(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Run the route, and drop its work if the caller hangs up."""

        async def replay() -> Message:
            return {"type": "http.request", "body": body, "more_body": False}

        answering = asyncio.ensure_future(self.app(scope, replay, send))
        hanging_up = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([answering, hanging_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hanging_up.cancel()
            is_unanswered = answering.cancel()
        error = None if is_unanswered else answering.exception()
        if error:
            # An error's message may quote a user's text, so only its type and its traceback are logged.
            logger.error("%s in:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            raise _Refusal(500, f"The server failed with a {type(error).__name__}. Its log has the traceback.")
