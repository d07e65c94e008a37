import re
import shlex
from pathlib import Path

import pytest


@pytest.mark.full
def test_readme_example_runs_and_forks_a_finding(enders):
    page = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    [block] = (block for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) if "enders fork" in block)
    commands = [shlex.split(line, comments=True)[1:] for line in block.splitlines()]
    outputs = {arguments[0]: enders(*arguments).stdout for arguments in commands if arguments[0] != "serve"}
    assert "FINDING" in outputs["show"] and " recurred in " in outputs["fork"]
