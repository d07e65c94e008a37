"""Removes configured keys from stored data. Version 0.2.0 stored a key that was typed into a setting."""

from collections.abc import Iterator

from google.protobuf.message import Message

from enders_api.v1.model_pb2 import Model
from enders_api.v1.store_pb2 import (
    ReadBrainsResponse,
    ReadCatalogResponse,
    ReadEntriesResponse,
    ReadEpisodesResponse,
    ReadLeasesResponse,
    ReadRunsResponse,
    ReadSummariesResponse,
    WriteRequest,
)
from enders_api.v1.verifier_pb2 import VerifyRequest
from enders_common import redaction

# Free text only. An identifier or a scored field is never rewritten.
_ERROR_FIELDS = {"BrainHealth.problem", "Lease.problems", "ErrorInfo.detail", "Fault.message"}
_PROSE_FIELDS = {"Briefing.instructions", "Prompt.text", "Run.name", "Run.system_prompt"}
_REDACTED_TYPES = (
    ReadBrainsResponse,
    ReadCatalogResponse,
    ReadLeasesResponse,
    ReadEntriesResponse,
    ReadEpisodesResponse,
    ReadRunsResponse,
    ReadSummariesResponse,
    WriteRequest,
)


class StoredKeyRedactor:
    def __init__(self) -> None:
        # The environment variables that stored models use as keys, whatever their names.
        self._key_variables: set[str] = set()

    def redact_message(self, message: object) -> None:
        """Edits `message` in place. A model gets a `${VARIABLE}` reference, so its run can be resumed."""
        if not isinstance(message, _REDACTED_TYPES):
            return
        for model in _iterate_models(message):
            variables = redaction.get_key_variables(model)
            self._key_variables.update(variables)
            redaction.replace_keys_with_references(model, redaction.get_configured_keys(variables))
        keys = list(redaction.get_configured_keys(self._key_variables).values())
        if not (keys and redaction.may_contain_key(message.SerializeToString(), keys)):
            return
        if isinstance(message, ReadEntriesResponse):
            _redact_text_fields(batch := VerifyRequest.FromString(message.entries), keys)
            message.entries = batch.SerializeToString()
        elif isinstance(message, ReadSummariesResponse):
            for summary in message.summaries:
                if redaction.redact_keys(summary.json, keys) != summary.json:
                    # Invalidates the cached summary, which is then computed from the redacted run.
                    summary.cache_key = ""
        else:
            _redact_text_fields(message, keys)


def _iterate_models(message: Message) -> Iterator[Model]:
    runs = []
    match message:
        case ReadBrainsResponse():
            yield from message.registered
        case WriteRequest():
            yield from (registration.model for registration in message.registrations)
            runs = list(message.runs)
        case ReadRunsResponse():
            runs = [stored.run for stored in message.runs]
        case ReadCatalogResponse():
            runs = [listing.run for listing in message.listings]
    yield from (model for run in runs for model in (*run.models, *run.lineup) if model.base_url)


def _redact_text_fields(message: Message, keys: list[str]) -> None:
    for field, value in message.ListFields():
        name = field.full_name.removeprefix("enders_api.v1.")
        if name in _PROSE_FIELDS:
            prose_keys = [key for key in keys if not redaction.is_placeholder(key, in_prose=True)]
            setattr(message, field.name, redaction.redact_keys(value, prose_keys))
        elif name in _ERROR_FIELDS and isinstance(value, str):
            setattr(message, field.name, redaction.redact_keys(value, keys))
        elif name in _ERROR_FIELDS:
            value[:] = [redaction.redact_keys(text, keys) for text in value]
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            for child in [value] if isinstance(value, Message) else value:
                _redact_text_fields(child, keys)
