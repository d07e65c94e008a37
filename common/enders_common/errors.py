"""Exception types that are reported to the user as one-line messages."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

GENERIC_MESSAGE = "something failed, and only the operator can read why"


class EndersError(Exception):
    """`message` is the private detail: one line for the operator that names the cause and the remedy.

    A site's visitors read `public_message`, which must contain no address, path or provider's text.
    """

    code = "internal"

    def __init__(self, message: str, *, code: str = "", public_message: str = "") -> None:
        super().__init__(message)
        self.code = code or self.code
        # Empty selects `GENERIC_MESSAGE`.
        self.public_message = public_message


class UserError(EndersError):
    """Bad input or settings. Without `public_message`, the sender of the bad request reads `message`."""

    code = "invalid_argument"


class NotFoundError(UserError):
    """No such run, episode or brain."""

    code = "not_found"


class ConflictError(UserError):
    """The request is valid, but another process or run holds a resource that it needs."""

    code = "conflict"


class ServiceError(EndersError):
    """A service or the store could not be reached, or failed."""

    code = "service"


class OutageError(ServiceError):
    """Retryable error: `service` is temporarily unavailable."""

    code = "unavailable"

    def __init__(self, message: str, service: str = "store") -> None:
        super().__init__(message, public_message=f"the {service} service is unreachable")
        self.service = service


def build_unknown_name_error(kind: str, name: str, known_names: Iterable[str]) -> UserError:
    choices = list(known_names)
    close_matches = difflib.get_close_matches(name.lower(), choices, n=1)
    hint = f"did you mean {close_matches[0]!r}? Choose" if close_matches else "choose"
    return UserError(f"unknown {kind} {name!r}; {hint} from {', '.join(choices)}")


def format_first_error(errors: Sequence[Mapping[str, Any]], skip: int = 0) -> str:
    """Formats the first pydantic error as one line, without the first `skip` parts of its location."""
    location = ".".join(map(str, errors[0]["loc"][skip:]))
    problem = errors[0]["msg"].removeprefix("Value error, ")
    return f"{location}: {problem[:1].lower()}{problem[1:]}" if location else str(problem)
