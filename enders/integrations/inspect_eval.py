"""Converts an exported JSON log to Inspect AI's compact `.eval` format, with Inspect's own writer."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from enders_common.errors import UserError


def convert_to_eval(json_log: Iterable[bytes]) -> Iterator[bytes]:
    try:
        from inspect_ai.log import read_eval_log, write_eval_log
    except ModuleNotFoundError:
        raise UserError(
            "an .eval file needs `pip install 'enders-bench[inspect]'`; a .json log does not"
        ) from None
    with tempfile.TemporaryDirectory(prefix="enders-") as directory:
        source, destination = Path(directory, "log.json"), Path(directory, "log.eval")
        with source.open("wb") as file:
            file.writelines(json_log)
        write_eval_log(read_eval_log(source), destination)
        yield destination.read_bytes()
