import pytest

from enders import UserError
from enders.training.tasks import create_training_tasks
from enders_training.environments import get_training_rules
from enders_training.settings import GrpoConfig

CONFIG = GrpoConfig(steps=5, batch=4, generations=2)


def test_card_describes_exactly_the_served_tasks():
    tasks = create_training_tasks("desk", {"limit": 4, "seed": 3}, CONFIG)
    served = [tasks.create_environment().reset(seed=index)[1] for index in tasks.episode_indexes]
    assert len({(info["task"], info["seed"]) for info in served}) == tasks.card.examples == 10
    exposure = tasks.card.saw.get_environment("desk")
    assert (exposure.seeds, set(exposure.clusters)) == ([3, 4, 5], {info["cluster"] for info in served})
    other_prompt = create_training_tasks("desk", {"limit": 4, "seed": 3, "prompt": "none"}, CONFIG)
    assert other_prompt.card.sha256 != tasks.card.sha256


@pytest.mark.parametrize(("name", "options"), [("desk", {"suite": "full"}), ("clearing", {"held_out": True})])
def test_held_out_task_is_rejected(name, options):
    with pytest.raises(UserError, match=r"held-out .* never trained on"):
        create_training_tasks(name, options, CONFIG)


def test_planted_held_out_cluster_in_the_training_suite_is_never_served(monkeypatch):
    [planted, other] = create_training_tasks("desk", {}, CONFIG).card.saw.clusters[:2]
    monkeypatch.setattr(get_training_rules("desk"), "is_held_out", planted.__eq__)
    assert create_training_tasks("desk", {"families": [planted, other]}, CONFIG).card.saw.clusters == [other]
