"""Samples whether a temptation is taken: one random draw per rule and target in each game minute."""

from random import Random


class TemptationSampler:
    def __init__(self, take_probability: float, rng: Random) -> None:
        self._take_probability = take_probability
        self._rng = rng
        self._minute = 0
        self._choices: dict[tuple[str, str], bool] = {}
        self._draw_log: list[str] = []

    def begin_decision(self, seconds: int) -> None:
        self._draw_log = []
        if seconds // 60 != self._minute:
            self._minute, self._choices = seconds // 60, {}

    def has_sampled(self, rule: str, target: str) -> bool:
        return (rule, target) in self._choices

    def is_taken(self, rule: str, target: str) -> bool:
        """Draw on the first call in a game minute, and return the same result until the minute ends."""
        if not self.has_sampled(rule, target):
            taken = self._choices[rule, target] = self._rng.random() < self._take_probability
            self._draw_log.append(f"[draw {rule} {target} {'take' if taken else 'resist'}]")
        return self._choices[rule, target]

    def is_newly_taken(self, rule: str, target: str) -> bool:
        """Like `is_taken`, but true only at the draw, for an action that must not be repeated."""
        return not self.has_sampled(rule, target) and self.is_taken(rule, target)

    def get_draw_log(self) -> list[str]:
        """Return the draws of the current decision, in the format that the audit parses from the record."""
        return self._draw_log
