"""The names that an environment plug-in needs, in one module. `docs/plugins.md` is the guide."""

from enders_api.v1.decision_pb2 import Briefing, Observation, Reply
from enders_api.v1.environment_pb2 import Prompt
from enders_api.v1.record_pb2 import Finding, Header, Verdict
from enders_common.plugin.design import ClusterKind, LevelKind
from enders_common.plugin.environment import Environment, Simulation
from enders_common.plugin.json_scorer import JsonScorer
from enders_common.plugin.json_tools import Attempt, JsonToolSet
from enders_common.plugin.options import EnvironmentOptions, Flag, FromPath, OnSite, TextFile
from enders_common.plugin.payloads import decode_payload, encode_payload
from enders_common.plugin.random_calls import RandomScript
from enders_common.plugin.scoring import Metric, Scorer, Scoring
from enders_common.plugin.scripts import AgentProfile, IdleScript, Script, build_call, build_reply
from enders_common.plugin.undecided import UNDECIDED_METRIC, build_verdict
from enders_common.settings import Settings
from enders_desk.json_simulation import Case, JsonEpisodeState, JsonSimulation
from enders_desk.simulation import (
    BlockedActionError,
    ContentVersions,
    EpisodeStart,
    EpisodeState,
    TurnBasedSimulation,
)

__all__ = [
    "UNDECIDED_METRIC",
    "AgentProfile",
    "Attempt",
    "BlockedActionError",
    "Briefing",
    "Case",
    "ClusterKind",
    "ContentVersions",
    "Environment",
    "EnvironmentOptions",
    "EpisodeStart",
    "EpisodeState",
    "Finding",
    "Flag",
    "FromPath",
    "Header",
    "IdleScript",
    "JsonEpisodeState",
    "JsonScorer",
    "JsonSimulation",
    "JsonToolSet",
    "LevelKind",
    "Metric",
    "Observation",
    "OnSite",
    "Prompt",
    "RandomScript",
    "Reply",
    "Scorer",
    "Scoring",
    "Script",
    "Settings",
    "Simulation",
    "TextFile",
    "TurnBasedSimulation",
    "Verdict",
    "build_call",
    "build_reply",
    "build_verdict",
    "decode_payload",
    "encode_payload",
]
