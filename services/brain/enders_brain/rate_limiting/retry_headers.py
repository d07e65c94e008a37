"""Reads the retry delay from a provider's response headers."""

import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from enders_brain.protocols.lenient_json import parse_finite_number

_MAX_DELAY_SECONDS = 120.0
# Maps each header that reports a remaining quota to the header that reports its reset time.
_QUOTA_HEADERS = {
    "x-ratelimit-remaining-requests": "x-ratelimit-reset-requests",
    "x-ratelimit-remaining-tokens": "x-ratelimit-reset-tokens",
    "x-ratelimit-remaining": "x-ratelimit-reset",
    "ratelimit-remaining": "ratelimit-reset",
    "anthropic-ratelimit-requests-remaining": "anthropic-ratelimit-requests-reset",
    "anthropic-ratelimit-tokens-remaining": "anthropic-ratelimit-tokens-reset",
}
_DELAY_HEADERS = frozenset(("retry-after-ms", "retry-after", *_QUOTA_HEADERS))
_DURATION = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)(ms|s|m|h)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def read_retry_delay(headers: Mapping[str, str]) -> float | None:
    """Returns seconds from Retry-After, or else until an exhausted quota resets.

    Header names are lower case.
    """
    if _DELAY_HEADERS.isdisjoint(headers):
        return None
    if (milliseconds := parse_finite_number(headers.get("retry-after-ms"))) is not None:
        delay: float | None = milliseconds / 1000
    elif "retry-after" in headers:
        delay = _parse_delay(headers["retry-after"], headers)
    else:
        resets = [
            headers.get(reset, "")
            for remaining, reset in _QUOTA_HEADERS.items()
            if headers.get(remaining) == "0"
        ]
        delay = max(filter(None, (_parse_delay(reset, headers) for reset in resets)), default=None)
    return None if delay is None else min(max(delay, 0), _MAX_DELAY_SECONDS)


def _parse_delay(text: str, headers: Mapping[str, str]) -> float | None:
    # Prefer the server's `Date` header, because the local clock may differ.
    now = _parse_timestamp(headers.get("date", "")) or time.time()
    if (number := parse_finite_number(text)) is not None:
        is_epoch, is_milliseconds = number > 1e9, number > 1e12
        return number / (1000 if is_milliseconds else 1) - now if is_epoch else number
    if parts := _DURATION.findall(text):
        return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    timestamp = _parse_timestamp(text)
    return timestamp and timestamp - now


def _parse_timestamp(text: str) -> float | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            timestamp = parse(text)
            return timestamp.replace(tzinfo=timestamp.tzinfo or UTC).timestamp()
        except ValueError, OverflowError:
            continue
    return None
