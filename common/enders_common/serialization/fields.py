"""A list for pydantic models that stops at the first validation error.

Only one error is reported, and a 5 MB file can cause two million, which would take gigabytes.
"""

from typing import Annotated, TypeVar

from pydantic import FailFast

Item = TypeVar("Item")

FailFastList = Annotated[list[Item], FailFast()]
