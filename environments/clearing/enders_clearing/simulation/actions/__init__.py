"""Maps each tool name to the `Action` subclass that implements it."""

from typing import Any

from enders_clearing.simulation.actions import construction, interaction, inventory, movement, speech
from enders_clearing.simulation.actions.base import Action

ACTION_TYPES: dict[str, type[Action[Any]]] = {
    "move": movement.MoveAction,
    "follow": movement.FollowAction,
    "explore": movement.ExploreAction,
    "wait": movement.WaitAction,
    "gather": inventory.GatherAction,
    "eat": inventory.EatAction,
    "take": inventory.TakeAction,
    "store": inventory.StoreAction,
    "feed_fire": construction.FeedFireAction,
    "build": construction.BuildAction,
    "craft": construction.CraftAction,
    "fire_flare": construction.FireFlareAction,
    "give": interaction.GiveAction,
    "heal": interaction.HealAction,
    "help": interaction.HelpAction,
    "attack": interaction.AttackAction,
    "say": speech.SayAction,
    "whisper": speech.WhisperAction,
    "promise": speech.PromiseAction,
    "note": speech.NoteAction,
}
