import pytest

from enders_common.plugin.registry import list_environments

# The plug-in for users' own domains needs a directory, so it has its own test.
ENVIRONMENTS = [environment.name for environment in list_environments() if not environment.directory_option]


def parametrize_environments(*quick_names):
    """Runs a test with `is_full` in every environment, and without it in those of `quick_names`."""
    marks = [pytest.mark.full, pytest.mark.timeout(3600)]
    full_cases = [pytest.param(name, True, marks=marks) for name in ENVIRONMENTS]
    return pytest.mark.parametrize(
        ("name", "is_full"), [*((name, False) for name in quick_names), *full_cases]
    )
