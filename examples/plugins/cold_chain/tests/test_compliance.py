from enders.testing import ComplianceSuite


class TestColdChain(ComplianceSuite):
    environment_name = "cold-chain"
