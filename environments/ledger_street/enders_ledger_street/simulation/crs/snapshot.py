"""Saved sandbox responses, for offline runs and for detecting drift."""

import asyncio
import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, RootModel

from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE
from enders_api.v1.desk_file_pb2 import DeskResult
from enders_common.rpc.brain_client import FaultError
from enders_common.serialization.messages import FieldError, fill_message, message_to_dict
from enders_common.serialization.yaml_file import read_yaml
from enders_ledger_street.simulation.crs.faults import build_episode_fault
from enders_ledger_street.simulation.crs.sandbox import Answer, SandboxClient


class _StoredResponse(BaseModel):
    model_config = ConfigDict(extra="forbid")

    request_id: str
    result: dict[str, Any]


class Snapshot:
    def __init__(self, answers: dict[tuple[str, str], Answer]) -> None:
        self._answers = answers

    @classmethod
    def parse_text(cls, name: str, text: str) -> Snapshot:
        file, answers = read_yaml(name, text), {}
        for persona, products in file.validate_model(
            RootModel[dict[str, dict[str, _StoredResponse]]]
        ).root.items():
            for product, saved in products.items():
                answers[persona, product] = answer = Answer(DeskResult(), saved.request_id)
                try:
                    fill_message(answer.result, saved.result, (persona, product, "result"))
                except FieldError as error:
                    raise file.create_error(error.path, error.problem) from None
                if not answer.result.WhichOneof("found"):
                    raise file.create_error((persona, product, "result"), "holds no answer")
        return cls(answers)

    @classmethod
    async def fetch_answers(
        cls, sandbox: SandboxClient, queries: list[tuple[str, str]]
    ) -> tuple[Snapshot, list[str]]:
        """Returns the snapshot and the errors of failed queries. Raises FaultError if all queries fail."""
        replies = await asyncio.gather(
            *(sandbox.fetch_answer(*pair) for pair in queries), return_exceptions=True
        )
        answers, problems = {}, []
        for query, reply in zip(queries, replies, strict=True):
            if isinstance(reply, Answer):
                answers[query] = reply
            elif isinstance(reply, FaultError) and reply.fault.scope == FAULT_SCOPE_EPISODE:
                problems.append(reply.fault.message)
            else:
                raise reply
        if not answers:
            raise build_episode_fault(problems[0])
        return cls(answers), problems

    @property
    def queries(self) -> list[tuple[str, str]]:
        return list(self._answers)

    @property
    def personas(self) -> list[str]:
        return list(dict.fromkeys(persona for persona, _ in self._answers))

    async def fetch_answer(self, persona: str, product: str) -> Answer:
        if (persona, product) not in self._answers:
            raise build_episode_fault(f"the snapshot has no {product} answer for {persona}")
        return self._answers[persona, product]

    def to_json(self) -> str:
        saved: dict[str, dict[str, object]] = {persona: {} for persona in self.personas}
        for (persona, product), answer in self._answers.items():
            saved[persona][product] = {
                "request_id": answer.request_id,
                "result": message_to_dict(answer.result),
            }
        return json.dumps(saved, indent=1) + "\n"

    def find_changes(self, newer: Snapshot) -> Iterator[dict[str, Any]]:
        for (persona, product), previous in self._answers.items():
            current = newer._answers.get((persona, product))
            if current and current.result != previous.result:
                results = {"was": message_to_dict(previous.result), "is": message_to_dict(current.result)}
                yield {"persona": persona, "product": product, **results, "request_id": current.request_id}
