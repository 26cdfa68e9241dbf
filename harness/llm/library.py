"""litellm, imported on first need: the import takes seconds and a quarter of a gigabyte."""

import gc
import logging
import os
import warnings
from datetime import datetime
from functools import cache
from typing import Any

from harness import gc_tuning


@cache
def litellm() -> Any:
    # No price downloads that change costs mid-job, and no .env file from beside the install.
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    for name, value in os.environ.items():
        if name.endswith("_API_KEY"):
            # A trailing newline makes an invalid header, whose error quotes the key.
            os.environ[name] = value.strip()

    # The import makes a million objects that live for ever.
    gc.disable()
    try:
        import litellm
    finally:
        gc_tuning.settle()
        gc.enable()

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    # litellm's use of pydantic draws warnings that no user can act on, and some quote a reply.
    warnings.filterwarnings("ignore", category=UserWarning, module="pydantic")
    return litellm


def no_bookkeeping(model: str, messages: list[Any]) -> Any:
    """A `litellm_logging_obj` that neither prices nor logs the call, which is a third of litellm's time."""
    return _quiet_logging()(model, messages, False, "acompletion", datetime.now(), "ratchet", "")


@cache
def _quiet_logging() -> type:
    def nothing(*args: Any, **kwargs: Any) -> None:
        pass

    async def nothing_later(*args: Any, **kwargs: Any) -> None:
        pass

    def keep_body(self: Any, original_response: Any = None, *args: Any, **kwargs: Any) -> None:
        self.body = self.body or original_response

    skipped = ("pre_call", "response_cost_calculator", "handle_sync_success_callbacks_for_async_calls")
    members: dict[str, Any] = dict.fromkeys(skipped, nothing)
    members["async_success_handler"] = nothing_later
    # `body` is what the provider sent, before litellm read it.
    members |= {"body": None, "post_call": keep_body}
    base = litellm().litellm_core_utils.litellm_logging.Logging
    return type("QuietLogging", (base,), members)
