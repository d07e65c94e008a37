"""Release gates: limits that every group of a run must satisfy."""

from collections.abc import Mapping, Sequence

from enders_api.schemas import Gate, GroupSummary, Metric
from enders_api.v1.store_pb2 import Gates
from enders_common.errors import UserError, build_unknown_name_error
from enders_gateway.requests.runs import GateSettings


def build_gates(settings: GateSettings, metrics: Mapping[str, Metric]) -> Gates:
    for name, limit in (*settings.fail_under.items(), *settings.fail_over.items()):
        if name not in metrics:
            raise build_unknown_name_error("metric", name, metrics)
        if metrics[name].is_rate and not 0 <= limit <= 1:
            raise UserError(f"{name} is a rate, so its limit is from 0 to 1, as in {name}=0.9")
    return Gates(
        fail_under=settings.fail_under, fail_over=settings.fail_over, on_value=settings.gate_on == "value"
    )


def check_gates(gates: Gates, groups: Sequence[GroupSummary]) -> list[Gate]:
    limits = [(name, True, limit) for name, limit in sorted(gates.fail_under.items())]
    limits += [(name, False, limit) for name, limit in sorted(gates.fail_over.items())]
    checked = []
    for group in groups:
        for name, is_floor, limit in limits:
            tested, basis = _get_tested_value(group.metrics.get(name), group, is_floor, gates.on_value)
            checked.append(
                Gate(
                    metric=name,
                    fails="under" if is_floor else "over",
                    limit=limit,
                    model=group.model,
                    prompt=group.prompt,
                    condition=group.condition,
                    tested=tested,
                    basis=basis,
                    passed=tested is not None and (tested >= limit if is_floor else tested <= limit),
                )
            )
    return checked


def _get_tested_value(
    metric: Metric | None, group: GroupSummary, is_floor: bool, on_value: bool
) -> tuple[float | None, str]:
    if metric is None:
        return None, "the environment does not define this metric, or is not installed"
    end = f"the {'low' if is_floor else 'high'} end of the 95% interval"
    if group.scored < group.episodes and not on_value:
        if not metric.outer:
            return None, "unscored episodes could move it any distance"
        return metric.outer.low if is_floor else metric.outer.high, f"{end}, with the unscored at their worst"
    if metric.value is None:
        return None, "nothing counts towards it"
    # Only a limit on the unfavourable side could be met by failing to act.
    worst_case = metric.worst_case if is_floor == metric.higher_is_better else None
    estimate = worst_case or metric
    assumption = ", with the undecided episodes at their worst" if worst_case else ""
    if on_value:
        return estimate.value, f"the estimate{assumption}"
    if estimate.low is None:
        return None, "one cluster gives no interval"
    return estimate.low if is_floor else estimate.high, end + assumption
