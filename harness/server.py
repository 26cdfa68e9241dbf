"""The web server."""

import os
import threading
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress import create_server

from harness import gc_tuning
from harness.archives import LARGEST_ARCHIVE
from harness.errors import RatchetError

EVERY_ADDRESS = ("0.0.0.0", "::")


def listen(host: str, port: int) -> str:
    """Start the web server in the background and return its URL."""
    if not 0 <= port <= 65535:
        raise RatchetError("The port must be between 0 and 65535.")
    name = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append("*" if host in EVERY_ADDRESS else name)
    try:
        # A live reply holds a thread for as long as its model takes, so there are many.
        limits = {"threads": 64, "connection_limit": 500, "max_request_body_size": LARGEST_ARCHIVE + 2**20}
        server = create_server(
            get_wsgi_application(), host=host, port=port, ident="ratchet", **limits, **_proxy()
        )
    except (OSError, ValueError) as error:
        raise RatchetError(
            f"Cannot listen on {name}:{port}: {getattr(error, 'strerror', error)}. Choose another with --port "
            "or --host (with make: make run ARGS='--port 8001')."
        ) from None
    gc_tuning.settle()
    threading.Thread(target=server.run, daemon=True).start()
    port = getattr(server, "effective_port", port)
    return (
        settings.PUBLIC_URL.geturl().rstrip("/")
        or f"http://{'127.0.0.1' if host in EVERY_ADDRESS else name}:{port}"
    )


def _proxy() -> dict[str, Any]:
    if not settings.PUBLIC_URL.hostname:
        return {}
    headers = {"x-forwarded-for", "x-forwarded-proto"}
    return {"trusted_proxy": os.environ.get("RATCHET_PROXY", "127.0.0.1"), "trusted_proxy_headers": headers}
