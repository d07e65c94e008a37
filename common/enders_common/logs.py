"""Logging to stderr, as text or JSON lines, with the run and episode id on each record."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from enders_common.redaction import redact_configured_keys
from enders_common.settings import Settings

# A run id or an episode id. Child tasks inherit it.
LOG_SUBJECT = ContextVar("subject", default="")


def start_logging(settings: Settings, service: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_LineFormatter(service, as_json=settings.log_format == "json"))
    logging.basicConfig(level=max(logging.WARNING, getattr(logging, settings.log_level)), handlers=[handler])
    # Libraries stay at WARNING, because at lower levels they log each request with its URL.
    for package in ("common", "world", "desk", "brain", "verifier", "gateway"):
        logging.getLogger(f"enders_{package}").setLevel(settings.log_level)


class _LineFormatter(logging.Formatter):
    def __init__(self, service: str, as_json: bool) -> None:
        super().__init__()
        self._service, self._as_json = service, as_json

    def format(self, record: logging.LogRecord) -> str:
        return redact_configured_keys(self._format_line(record))

    def _format_line(self, record: logging.LogRecord) -> str:
        subject = getattr(record, "subject", LOG_SUBJECT.get())
        run_id, _, episode_index = subject.partition(".")
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if not self._as_json:
            # The message may contain a provider's text, so control characters are escaped.
            message = "".join(
                char if char.isprintable() else ascii(char)[1:-1] for char in record.getMessage()
            )
            line = " ".join(filter(None, [time, record.levelname, self._service, subject, message]))
            return f"{line}\n{trace}" if trace else line
        fields = {
            "time": time,
            "level": record.levelname,
            "service": self._service,
            "logger": record.name,
            "run_id": run_id,
            "episode_id": episode_index and subject,
            "message": record.getMessage(),
            "trace": trace,
        }
        return json.dumps({name: value for name, value in fields.items() if value})
