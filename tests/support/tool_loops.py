"""Helpers for the tests of agents that run their own tool loop."""

from itertools import groupby

LOOKUP = ("pull_credit", {"subject_id": "S-1", "purpose": "credit_application"})
CLOSE = ("close_case", {"checks": [], "actions": [], "summary": "I did nothing."})


def list_turns(client, run):
    """Returns the steps of each episode of `run`, grouped by turn."""
    return [
        [list(steps) for _, steps in groupby(episode_steps, key=lambda step: step.turn)]
        for _, episode_steps in groupby(client.steps(run.run_id), key=lambda step: step.episode_id)
    ]


def describe_steps(client, run):
    return [(step.turn, step.action, step.status, step.result) for step in client.steps(run.run_id)]


class RecordedPlays:
    """A run of the reference agent, from which another agent can look up what it did next."""

    def __init__(self, client, environment, **options):
        self.options = options
        self.run = client.run(environment, models=["scripted/reference"], **options)
        self._episodes = list_turns(client, self.run)
        self._turns = {}
        for turns in self._episodes:
            seen = ""
            for steps in turns:
                seen += _remove_whitespace(steps[0].observation)
                self._turns[seen] = steps

    def get_calls(self, seen_texts):
        """`seen_texts` are the user messages and tool results so far. No call means a reply in text."""
        return _list_calls(self._turns.get(_remove_whitespace("".join(seen_texts)), ()))

    def list_episode_turns(self, opening):
        turns = next(turns for turns in self._episodes if turns[0][0].observation == opening)
        return [_list_calls(steps) for steps in turns]


def _list_calls(steps):
    return [(step.action.name, step.action.arguments) for step in steps if step.action.name]


def _remove_whitespace(text):
    return "".join(text.split())
