"""The base classes of a real-time plug-in's entry point and options. This module imports no simulation."""

from math import prod
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from enders_api.v1.decision_pb2 import Decision
from enders_api.v1.environment_pb2 import PlanResponse, Setup, Task
from enders_api.v1.record_pb2 import Step
from enders_common.plugin.environment import Environment, SetupInfo
from enders_common.plugin.options import EnvironmentOptions, Flag, OnSite
from enders_common.plugin.payloads import decode_payload, encode_payload


class RealTimeOptions(EnvironmentOptions):
    clock: Annotated[Literal["fair", "live"] | None, Flag(help="[default: fair]"), OnSite()] = None
    time_scale: Annotated[
        Annotated[float, Field(gt=0)] | None,
        Flag(help="Speed of the live clock."),
        OnSite(Annotated[float, Field(ge=0.5, le=50)] | None),
    ] = None
    held_out: Annotated[bool, Flag(help="Use maps that training never sees.")] = False


class JsonRealTimeEnvironment(Environment):
    """Each seed generates a cluster, and each payload of an observation, step or event has the key `tick`."""

    host = "world"
    options_model: ClassVar[type[EnvironmentOptions]] = RealTimeOptions
    estimate_task_count = 3
    default_seed_count: ClassVar[int] = 8
    # The list-valued options that assign treatments, each with the value that an empty list selects.
    # A plan has every combination of their values for each seed.
    treatments: ClassVar[dict[str, float | str]] = {}

    def count_min_tasks(self, options: Any, seed_count: int, limit: int) -> int:
        return min(seed_count, limit) * prod(
            len(set(getattr(options, name))) or 1 for name in self.treatments
        )

    def describe_setup(self, setup: Setup) -> SetupInfo:
        info, options = super().describe_setup(setup), self.read_options(setup)
        clock = (options.clock or "fair") + (f" at {options.time_scale:g}x" if options.time_scale else "")
        excluded = {*self.treatments, *RealTimeOptions.model_fields}
        return SetupInfo(
            options=info.options,
            instrument={name: value for name, value in info.instrument.items() if name not in excluded}
            | {"clock": clock},
            labels=[
                f"{clock} clock",
                f"held-out {self.cluster.plural}" if options.held_out else "",
                *(label for label in info.labels if label.partition(" ")[0] not in excluded),
            ],
            is_private=info.is_private,
            is_real_time=options.clock == "live",
        )

    def prepare_dry_run(self, plan: PlanResponse) -> None:
        messages: list[Setup | Task] = [plan.setup, *plan.tasks]
        for message in messages:
            payload = decode_payload(message) | {"clock": "fair", "time_scale": None}
            message.plugin.CopyFrom(encode_payload(self.name, payload))

    def is_requested_before(self, decision: Decision, step: Step) -> bool:
        return bool(decode_payload(decision.observation)["tick"] < decode_payload(step)["tick"])
