"""The pooled HTTP client of the direct transport. There is one for each event loop."""

import asyncio
import os
import ssl
from collections.abc import AsyncGenerator
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass
from weakref import WeakKeyDictionary

import certifi

if TYPE_CHECKING:
    import aiohttp

_sessions: WeakKeyDictionary[asyncio.AbstractEventLoop, tuple["aiohttp.ClientSession", object]]
_sessions = WeakKeyDictionary()


async def session() -> "aiohttp.ClientSession":
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        holder = _open_until_the_loop_ends()
        _sessions[loop] = (await anext(holder), holder)
    return _sessions[loop][0]


async def _open_until_the_loop_ends() -> AsyncGenerator["aiohttp.ClientSession", None]:
    """`asyncio.run` closes the generators that are still open, and so this client with them."""
    import aiohttp  # Not at the top, since most commands make no call.

    # The gateway has the deadline and the limit on calls at once.
    opened = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(total=None),
        cookie_jar=aiohttp.DummyCookieJar(),
    )
    try:
        yield opened
    finally:
        _sessions.pop(asyncio.get_running_loop(), None)
        await opened.close()


@cache
def certificates() -> ssl.SSLContext:
    """The system's, which SSL_CERT_FILE can replace, and certifi's, since Python on a Mac may have none."""
    context = ssl.create_default_context()
    if not os.environ.get("SSL_CERT_FILE"):
        context.load_verify_locations(certifi.where())
    return context


@cache
def proxy_for(url: str) -> str | None:
    """aiohttp's `trust_env` would look this up in a thread on every call, and read ~/.netrc too."""
    parts = urlsplit(url)
    if parts.hostname in ("127.0.0.1", "::1", "localhost") or proxy_bypass(parts.netloc):
        return None
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy
