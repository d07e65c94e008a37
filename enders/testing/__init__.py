"""The compliance suite for environment plug-ins. It needs `pytest` and `pytest-asyncio`."""

import pytest

pytest.register_assert_rewrite("enders.testing.compliance")

from enders.testing.compliance import ComplianceSuite  # noqa: E402

__all__ = ["ComplianceSuite"]
