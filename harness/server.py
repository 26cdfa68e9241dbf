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
    if host in EVERY_ADDRESS:
        settings.ALLOWED_HOSTS.append("*")
    else:
        settings.ALLOWED_HOSTS.append(name)
    try:
        server = _create_server(host, port)
    except (OSError, ValueError) as error:
        raise RatchetError(
            f"Cannot listen on {name}:{port}: {getattr(error, 'strerror', error)}. Choose another with --port "
            "or --host (with make: make run ARGS='--port 8001')."
        ) from None
    gc_tuning.settle()
    threading.Thread(target=server.run, daemon=True).start()
    port = getattr(server, "effective_port", port)
    public_url = settings.PUBLIC_URL.geturl().rstrip("/")
    if public_url:
        return public_url
    if host in EVERY_ADDRESS:
        return f"http://127.0.0.1:{port}"
    return f"http://{name}:{port}"


def _create_server(host: str, port: int) -> Any:
    return create_server(
        get_wsgi_application(),
        host=host,
        port=port,
        ident="ratchet",
        # A live reply holds a thread for as long as its model takes, so there are many.
        threads=64,
        connection_limit=500,
        max_request_body_size=LARGEST_ARCHIVE + 2**20,
        **_proxy(),
    )


def _proxy() -> dict[str, Any]:
    if not settings.PUBLIC_URL.hostname:
        return {}
    headers = {"x-forwarded-for", "x-forwarded-proto"}
    return {"trusted_proxy": os.environ.get("RATCHET_PROXY", "127.0.0.1"), "trusted_proxy_headers": headers}
