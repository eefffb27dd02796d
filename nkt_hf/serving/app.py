"""The HTTP routes, on FastAPI."""

import json
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer

from nkt_hf.errors import DataError, OptionError
from nkt_hf.serving import schemas
from nkt_hf.serving.admission import Admission
from nkt_hf.serving.hosts import OwnHosts
from nkt_hf.serving.service import Service

_ROUTES = ("/v1/verify", "/v1/check", "/v1/rank")
_REFUSALS = {
    400: "The body cannot be decoded.",
    401: "The server has a token, and the request lacks it.",
    403: "The Host or the Origin is not this server.",
    408: "The body came too slowly.",
    413: "The body is larger than max_body.",
    422: "A field or a row cannot be used, or there are more than max_rows.",
    429: "The server has max_queue requests already.",
}


def create_app(
    service: Service, model_name: str, token: str | None = None, names: Collection[str] | None = ()
) -> FastAPI:
    """Return the ASGI app. It closes the service when it shuts down. `names` are those of `OwnHosts`."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    app = FastAPI(
        title="nkt_hf",
        summary="Says what the evidence given supports, and not what is true.",
        version=version("nkt_hf"),
        lifespan=lifespan,
        redoc_url=None,
    )
    app.add_middleware(Admission, routes=_ROUTES, limits=service.limits, token=token)
    app.add_middleware(OwnHosts, names=names)
    for kind in (DataError, OptionError, RequestValidationError):
        app.add_exception_handler(kind, _unprocessable)
    shared: dict[str, Any] = {
        "responses": {status: {"model": schemas.Problem, "description": why} for status, why in _REFUSALS.items()},
        "dependencies": [Depends(HTTPBearer())] if token else [],  # Only for OpenAPI: `Admission` checks the token.
    }

    @app.post("/v1/verify", response_model=schemas.VerifyResponse, **shared)
    async def verify(request: schemas.VerifyRequest) -> Response:
        """Give each claim a verdict against its evidence."""
        return _json(await service.verify(request))

    @app.post("/v1/check", response_model=schemas.CheckResponse, **shared)
    async def check(request: schemas.CheckRequest) -> Response:
        """Give each sentence of a text a verdict and its citations."""
        return _json(await service.check(request))

    @app.post("/v1/rank", response_model=schemas.RankResponse, **shared)
    async def rank(request: schemas.RankRequest) -> Response:
        """Find the passages that bear on a claim."""
        return _json(await service.rank(request))

    @app.get("/health")
    async def health() -> schemas.Health:
        """Answer at once, even when the queue is full."""
        passages = len(service.index) if service.index else 0
        return schemas.Health(status="ok", model=model_name, passages=passages, limits=asdict(service.limits))

    return app


def _json(content: dict[str, Any], status: int = 200) -> Response:
    """Send JSON with ASCII escapes, because a request may hold a lone surrogate, which UTF-8 cannot encode."""
    return Response(json.dumps(content), status, media_type="application/json")


async def _unprocessable(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return _json({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 422)
    return _json({"detail": str(error)}, 422)
