"""Executes a survivor's queued actions in order, moving the survivor into reach of each target first."""

from math import ceil
from typing import Any, cast

from enders_clearing.simulation.actions.base import Action, ActionBlockedError
from enders_clearing.simulation.geometry import SECOND, Point, compute_distance, interpolate_point
from enders_clearing.simulation.perception import observe_surroundings
from enders_clearing.simulation.state import NEVER, Survivor
from enders_clearing.simulation.world import World


def submit_action(action: Action[Any], should_append: bool) -> bool:
    """Start `action`, or queue it if `should_append` (an earlier action of the same reply was queued).

    Return whether the action entered the plan. Raise `ActionBlockedError` without changing the plan."""
    actor = action.actor
    if should_append and actor.plan and action.is_queueable:
        actor.plan.append(action)
        return True
    destination = _find_destination(action)
    if not action.duration_seconds and destination is None:
        action.apply_effects()
        return False
    if destination is None and actor.busy_until <= action.world.tick:
        should_repeat = _perform_action(action)
        actor.plan.clear()
        actor.plan.extend([action] * should_repeat)
    else:
        actor.plan.clear()
        actor.plan.append(action)
    process_queue(action.world, actor)
    return True


def process_queue(world: World, actor: Survivor) -> None:
    """Execute the actions of `actor.plan` that are possible at this tick, and set `actor.wake_tick`."""
    while actor.plan and actor.busy_until <= world.tick:
        action = cast("Action[Any]", actor.plan[0])
        try:
            if destination := _find_destination(action):
                _approach_destination(action, destination)
                return
            if _perform_action(action):
                continue
        except ActionBlockedError as error:
            line = world.scenario.wording.results["failed"].format(
                action=action.message.WhichOneof("tool"), reason=format_error(world, error)
            )
            action.failure, actor.memory.has_pending_trigger = line, True
            actor.memory.results.append(world.add_timestamp(line))
            world.event_lines.append(world.add_timestamp(f"{actor.id}: {line}"))
        actor.plan.popleft()
    world.stop_creature(actor)
    actor.wake_tick = actor.busy_until if actor.plan else NEVER


def format_error(world: World, error: ActionBlockedError) -> str:
    return world.scenario.wording.results[error.reason].format(**error.details)


def _find_destination(action: Action[Any]) -> Point | None:
    """Return where the actor must move first, based on its knowledge, or None if the target is in reach."""
    world, actor, target = action.world, action.actor, action.target
    action.check_inventory()
    point = action.target_point
    if target:
        if target.id in actor.memory.dead:
            raise ActionBlockedError("dead", who=target.id)
        is_present = target.health > 0 and (
            isinstance(target, Survivor) or world.wolves.get(target.id) is target
        )
        if is_present and compute_distance(actor.position, target.position) <= world.sight:
            point = target.position
        else:
            sighting = actor.memory.creatures.get(target.id)
            if sighting is None or compute_distance(actor.position, sighting.position) <= action.reach:
                raise ActionBlockedError("gone", who=target.id)
            point = sighting.position
    destination = point if point and compute_distance(actor.position, point) > action.reach else None
    if actor.pinned_until and (destination or action.requires_mobility):
        raise ActionBlockedError("pinned")
    return destination


def _approach_destination(action: Action[Any], destination: Point) -> None:
    world, actor, land = action.world, action.actor, action.world.scenario.land
    if action.target:
        if action.pursuit_start_tick is None:
            action.pursuit_start_tick = world.tick
        max_seconds = action.max_pursuit_seconds
        if max_seconds and world.tick - action.pursuit_start_tick >= max_seconds * SECOND:
            raise ActionBlockedError("too_fast", who=action.target.id, seconds=max_seconds)
        # The target may move, so run, and recompute the path at least once a second.
        world.start_walk(actor, destination, land.run)
        remaining_distance = compute_distance(actor.position, destination) - action.reach
        actor.wake_tick = world.tick + min(SECOND, ceil(remaining_distance * SECOND / land.run))
        return
    if compute_distance(actor.segment.end, destination) > action.reach:
        distance = compute_distance(actor.position, destination)
        world.start_walk(
            actor, interpolate_point(actor.position, destination, distance - 1, distance), land.walk
        )
    actor.wake_tick = actor.segment.end_tick


def _perform_action(action: Action[Any]) -> bool:
    world, actor, line_count = action.world, action.actor, len(action.world.event_lines)
    try:
        should_repeat = bool(action.apply_effects())
    except ActionBlockedError:
        observe_surroundings(world, actor)
        raise
    actor.busy_until = world.tick + action.duration_seconds * SECOND
    action.result_lines += world.event_lines[line_count:]
    action.is_complete = not should_repeat
    return should_repeat
