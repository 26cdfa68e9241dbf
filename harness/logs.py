"""Logs as one JSON object to a line, with RATCHET_LOG_FORMAT=json."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from harness.secrets import scrub_error
from harness.text import map_text


class JsonFormatter(logging.Formatter):
    """A record's `fields`, given as `extra={"fields": …}`, stand beside the usual ones."""

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        entry |= getattr(record, "fields", {})
        return json.dumps(map_text(entry, scrub_error))


def as_json(text: str, level: int = logging.INFO) -> str:
    """A line that a command tells its user, in the same form."""
    record = logging.LogRecord("ratchet", level, "", 0, text.strip(), None, None)
    return JsonFormatter().format(record)
