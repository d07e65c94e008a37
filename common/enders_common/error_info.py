"""Converts any failure to an `ErrorInfo`: an error code, a public message and a private detail."""

from enders_api.v1.decision_pb2 import FAULT_SCOPE_RUN, ErrorInfo, Fault
from enders_common.errors import GENERIC_MESSAGE, EndersError

Failure = ErrorInfo | Fault | EndersError | str

# By `Fault.kind`, for a fault without a `public_message`.
_DEFAULT_PUBLIC_MESSAGES = {
    "agent_error": "the agent raised an error",
    "agent_left": "the agent has disconnected",
    "budget": "the run reached its cost cap",
    "bureau": "the credit bureau failed",
    "diverged": "the stored record cannot be replayed by this version",
    "interrupted": "a service was interrupted",
    "timeout": "the brain did not answer in time",
}


def build_error_info(failure: Failure) -> ErrorInfo:
    """Text is private unless it was given as a public message, so a plain string is only a detail."""
    match failure:
        case ErrorInfo():
            return failure
        case Fault():
            code, detail = failure.kind, failure.message
            public_message = failure.public_message or _DEFAULT_PUBLIC_MESSAGES.get(code, "")
        case EndersError():
            code, public_message, detail = failure.code, failure.public_message, str(failure)
        case str():
            code, public_message, detail = "unknown", "", failure
    return ErrorInfo(code=code, public_message=public_message or GENERIC_MESSAGE, detail=detail)


def build_public_error(code: str, message: str) -> ErrorInfo:
    """Builds an `ErrorInfo` whose `message` is visible to every caller."""
    return ErrorInfo(code=code, public_message=message, detail=message)


def is_provider_failure(fault: Fault) -> bool:
    """False for a fault that stops the whole run, such as the cost cap, which no provider caused."""
    return fault.scope != FAULT_SCOPE_RUN
