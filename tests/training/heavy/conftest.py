import pytest

from enders_training.adapter_training import train_adapter
from tests.training.heavy.tiny_model import OVERFITTING_CONFIG, create_tiny_base
from tests.training.helpers import create_dataset, create_tool_call_message, format_authored_line


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    return create_tiny_base(tmp_path_factory.mktemp("tiny", numbered=False))


@pytest.fixture(scope="session")
def adapters(base, tmp_path_factory):
    """Each calls `pay` with a distinct argument. The last is a second version of the first."""
    directories = {}
    for name, word in (("north", "alpha"), ("south", "beta"), ("north", "gamma")):
        directory = tmp_path_factory.mktemp(word)
        data = create_dataset(
            directory / "data", format_authored_line(answer=create_tool_call_message("pay", to=word))
        ).directory
        train_adapter(
            name, base, OVERFITTING_CONFIG, data, directories.setdefault(word, directory / "adapter")
        )
    return directories
