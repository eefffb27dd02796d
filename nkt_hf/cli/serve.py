"""`nkt serve`."""

import argparse
import logging
import os
from collections.abc import Sequence

from nkt_hf.cli import loading
from nkt_hf.cli import model_options as models
from nkt_hf.cli.server_options import add_server_options, limit_kernel_caches, switch_threads_sooner
from nkt_hf.data.specs import public_name
from nkt_hf.extras import require
from nkt_hf.serving.addresses import bound_socket, is_loopback, own_names, url_of
from nkt_hf.serving.limits import Limits

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "nkt serve", description="Answer over HTTP. With NKT_API_TOKEN set, callers must send it as a bearer token."
    )
    add_server_options(parser, port=8000)
    group = parser.add_argument_group("limits")
    for name, meaning in (
        ("max_body", "The most bytes in a request"),
        ("max_rows", "The most rows, passages, sources or claims in a request"),
        ("max_queue", "The most requests that may be waiting or running"),
    ):
        flag, default = f"--{name.replace('_', '-')}", getattr(Limits, name)
        group.add_argument(flag, type=int, default=default, help=f"{meaning} (default: {default}).")
    flags = parser.parse_args(argv)
    limit_kernel_caches()
    limits = Limits(flags.max_body, flags.max_rows, flags.max_queue)
    require("fastapi", "serve", "nkt serve")
    uvicorn = require("uvicorn", "serve", "nkt serve")

    from nkt_hf.serving.admission import TOKEN_VARIABLE
    from nkt_hf.serving.app import create_app
    from nkt_hf.serving.service import Service

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    with bound_socket(flags.host, flags.port) as bound:
        if token is None and not is_loopback(bound):
            logger.warning("Warning: anyone who can reach %s can use this server. Set %s.", flags.host, TOKEN_VARIABLE)
        verifier = loading.load_verifier(flags, threshold=flags.threshold)
        index = loading.load_index(flags) if models.searches(flags) else None
        search = loading.check_options(flags, flags.ranker)
        service = Service(verifier, index, limits=limits, model_only=flags.model_only, **search)
        names = own_names(flags.host, is_loopback(bound), flags.allow_host)
        app = create_app(service, public_name(loading.verifier_name(flags)), token, names)
        switch_threads_sooner()
        bound.listen()
        logger.info("Listening on %s. The routes are described at /docs.", url_of(bound))
        # No access log: a URL may contain a caller's text.
        config = uvicorn.Config(app, root_path=flags.root_path, access_log=False, log_level="warning")
        uvicorn.Server(config).run(sockets=[bound])
