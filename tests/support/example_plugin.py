"""Installs the example plug-in outside the checkout."""

import subprocess
import sys
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).parents[2] / "examples" / "plugins" / "cold_chain"


def install_example_plugin(target_directory):
    """Returns the environment variables under which a subprocess finds the plug-in."""
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", target_directory]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, SOURCE_DIRECTORY], check=True)
    return {"PYTHONPATH": str(target_directory)}
