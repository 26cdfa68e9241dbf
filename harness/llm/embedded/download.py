"""Fetch a model's files from the Hugging Face hub."""

import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.errors import RatchetError
from harness.secrets import scrub_error
from harness.text import trim

WANTED = ["*.json", "*.safetensors", "*.jinja", "*.model", "merges.txt"]
_FILTERS: dict[str, Any] = {"allow_patterns": WANTED, "ignore_patterns": ["*/*"]}


def fetch(source: str, report: Callable[[int, int], None]) -> str:
    """Return the folder that holds the model. `report` gets bytes done and bytes in all."""
    if Path(source).is_dir():
        return source
    if source.startswith(("/", ".", "~")):
        raise RatchetError(f"There is no folder {source}. Check the path after local/.")
    return _cached(source) or _download(source, report)


def _cached(source: str) -> str | None:
    """A complete copy needs no network."""
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        folder = str(snapshot_download(source, local_files_only=True, **_FILTERS))
        if any(Path(folder).glob("*.safetensors")):
            return folder
    return None


def _download(source: str, report: Callable[[int, int], None]) -> str:
    from huggingface_hub import errors, snapshot_download
    from tqdm.auto import tqdm

    finished = False

    class Progress(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.pop("name", None)
            super().__init__(*args, **kwargs | {"file": io.StringIO(), "disable": False})

        def display(self, *args: Any, **kwargs: Any) -> None:
            # A bar shows itself once more when it is garbage collected, which can be long after the download.
            if self.unit == "B" and self.n and not finished:
                report(int(self.n), int(self.total or 0))

    report(0, 0)
    try:
        return str(snapshot_download(source, tqdm_class=Progress, **_FILTERS))
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise RatchetError(
            f"Could not download {source}: huggingface.co has no such public model. "
            "Check the name, or set HF_TOKEN if it is gated."
        ) from None
    except Exception as error:
        reason = trim(scrub_error(str(error)).partition("\n")[0], 200)
        raise RatchetError(
            f"Could not download {source} from huggingface.co. Check the network and free disk space, "
            f"then retry. The cause: {reason}"
        ) from None
    finally:
        finished = True
