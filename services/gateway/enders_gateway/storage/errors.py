"""Classifies the store's errors as retryable outages, a full disk, or permanent failures."""

import logging
import re
import shutil
from contextlib import suppress

from clickhouse_connect.driver.exceptions import OperationalError

from enders_common.errors import EndersError, OutageError, ServiceError
from enders_common.settings import Settings

# These libraries log every failed attempt, whereas `RetryPolicy` logs each outage once.
for _library in ("urllib3", "clickhouse_connect"):
    logging.getLogger(_library).setLevel(logging.ERROR)

_DISK_FULL_PATTERN = re.compile(r"NOT_ENOUGH_SPACE|No space left on device|Disk quota exceeded")
# ClickHouse reserves 1 MB for each write, and does not always report a failed reservation as a full disk.
_RESERVED_MB = 2
# Errors from a proxy, or from a server that is overloaded or stopping.
_TRANSIENT_ERROR_PATTERN = re.compile(
    r"HTTP status 50[234]|TOO_MANY_PARTS|TOO_MANY_SIMULTANEOUS_QUERIES|MEMORY_LIMIT_EXCEEDED"
    r"|SOCKET_TIMEOUT|QUERY_WAS_CANCELLED|\(ABORTED\)"
)


def translate_store_error(error: Exception, settings: Settings) -> EndersError:
    text = str(error).strip()
    if _DISK_FULL_PATTERN.search(text) or _is_disk_space_low(_RESERVED_MB, settings):
        return ServiceError(f"the disk of {_describe_store(settings)} is full; free some space")
    is_server = bool(settings.clickhouse_url)
    has_no_response = is_server and isinstance(error, OperationalError) and error.code is None
    if has_no_response and "HTTP status" not in text:
        return OutageError("the ClickHouse server is unreachable; start it, or check ENDERS_CLICKHOUSE_URL")
    hint = "; check ENDERS_CLICKHOUSE_URL" if is_server else ""
    message = (
        f"cannot use {_describe_store(settings)}: {text.splitlines()[0][:300] if text else repr(error)}{hint}"
    )
    return (
        OutageError(message) if is_server and _TRANSIENT_ERROR_PATTERN.search(text) else ServiceError(message)
    )


def get_disk_space_warning(settings: Settings) -> str:
    if not _is_disk_space_low(settings.min_free_mb, settings):
        return ""
    return (
        f"the disk of {_describe_store(settings)} is nearly full, with less than ENDERS_MIN_FREE_MB "
        f"({settings.min_free_mb:,} MB) left; free some space"
    )


def _is_disk_space_low(min_free_mb: int, settings: Settings) -> bool:
    # If the directory is gone, the caller's own error names the cause.
    with suppress(OSError):
        return not settings.clickhouse_url and shutil.disk_usage(settings.home).free < min_free_mb * 10**6
    return False


def _describe_store(settings: Settings) -> str:
    return "the ClickHouse server" if settings.clickhouse_url else f"the store in {settings.home}"
