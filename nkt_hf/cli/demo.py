"""`nkt demo`."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.cli import loading
from nkt_hf.cli import model_options as models
from nkt_hf.cli.server_options import add_server_options, limit_kernel_caches
from nkt_hf.extras import require
from nkt_hf.serving.addresses import bound_socket, is_loopback, own_names

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("nkt demo", description="Open a page to check texts and to audit spreadsheets.")
    parser.add_argument("--save-space", type=Path, metavar="DIR", help="Write it as a Space, and stop.")
    add_server_options(parser, port=7860)
    flags = parser.parse_args(argv)
    limit_kernel_caches()
    has_documents, name = models.searches(flags), loading.verifier_name(flags)
    if flags.ranker and not has_documents:
        parser.error("--ranker needs --documents or --index")
    if flags.save_space and has_documents:
        parser.error("--save-space publishes no documents: leave out --documents and --index")
    require("gradio", "demo", "nkt demo")
    if flags.save_space:
        from nkt_hf.serving.space import write_space

        write_space(flags.save_space, name, loading.verifier_options(flags, flags.threshold), flags.model_only)
        print(f"Saved. To publish it: hf upload YOUR_NAME/YOUR_SPACE {flags.save_space} . --repo-type space")
        return

    from nkt_hf.serving.demo import build_demo, launch

    with bound_socket(flags.host, flags.port) as bound:
        port = bound.getsockname()[1]
        if not is_loopback(bound):
            logger.warning("Warning: the demo has no login, so anyone who can reach %s can use it.", flags.host)
        names = own_names(flags.host, is_loopback(bound), flags.allow_host)
        demo = build_demo(loading.load_models(flags).checker, name, has_documents)
    logger.info("Listening on %s", launch(demo, flags.host, port, names, flags.root_path))
    demo.block_thread()
