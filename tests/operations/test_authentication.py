"""Tests service authentication, TLS and log escaping."""

import json
import logging
import stat

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from enders.runtime.backends import ServiceAddresses, run_backend, run_backends
from enders_api.v1.verifier_pb2 import DescribeEnvironmentRequest, VerifyRequest
from enders_api.v1.verifier_pb2_grpc import VerifierServiceStub
from enders_common import rpc
from enders_common.errors import OutageError, ServiceError, UserError
from enders_common.logs import LOG_SUBJECT, _LineFormatter
from enders_common.rpc.authentication import load_tls
from enders_common.settings import Settings
from tests.operations.certificates import write_certificates
from tests.support.commands import find_free_port


def build_tls_settings(directory, **fields):
    certificate, key = write_certificates(directory, "enders")
    return Settings(home=directory, tls_cert=certificate, tls_key=key, tls_ca=certificate, **fields)


async def get_verifier_version(address, token, tls):
    async with rpc.create_channel(address, token, tls) as channel:
        with rpc.translate_errors("verifier"):
            return (
                await VerifierServiceStub(channel).DescribeEnvironment(
                    DescribeEnvironmentRequest(environment="desk")
                )
            ).version


async def test_tls_service_requires_ca_and_token_but_probe_does_not(tmp_path):
    address, probe = (f"127.0.0.1:{find_free_port()}" for _ in range(2))
    settings = build_tls_settings(tmp_path, token="ours", verifier_address=address, probe_address=probe)
    tls, untrusted = load_tls(settings), load_tls(build_tls_settings(tmp_path / "foreign"))
    async with run_backend("verifier", settings, ServiceAddresses.from_settings(settings)):
        assert await get_verifier_version(address, "ours", tls)
        for token in ("", "theirs"):
            with pytest.raises(ServiceError, match="same ENDERS_TOKEN"):
                await get_verifier_version(address, token, tls)
        for other in (None, untrusted):
            with pytest.raises(OutageError, match="TLS"):
                await get_verifier_version(address, "ours", other)
        async with rpc.create_channel(address, "theirs", tls) as channel:
            with pytest.raises(grpc.aio.AioRpcError, match="UNAUTHENTICATED"):
                await VerifierServiceStub(channel).Verify(iter([VerifyRequest()])).read()
        async with rpc.create_channel(probe) as channel:
            response = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            assert response.status == response.SERVING
        with pytest.raises(ServiceError, match="not found"):
            await get_verifier_version(probe, "ours", None)


async def test_tcp_server_requires_token():
    with pytest.raises(UserError, match="needs a token"):
        async with rpc.run_server("127.0.0.1:0", "any", lambda server: None):
            pass


async def test_embedded_sockets_are_private_to_user(tmp_path):
    async with run_backends(Settings(home=tmp_path)) as addresses:
        directories = {
            (tmp_path / address.removeprefix("unix:")).parent for address in addresses.by_service.values()
        }
        assert [stat.S_IMODE(directory.stat().st_mode) for directory in directories] == [0o700]


def test_incomplete_tls_configuration_is_rejected(tmp_path):
    settings, other = build_tls_settings(tmp_path), build_tls_settings(tmp_path / "other")
    with pytest.raises(UserError, match="set them or none"):
        load_tls(settings.model_copy(update={"tls_ca": None}))
    with pytest.raises(UserError, match="must be the certificate's"):
        load_tls(settings.model_copy(update={"tls_key": other.tls_key}))


async def test_log_line_includes_ids_and_escapes_control_characters():
    LOG_SUBJECT.set("nightly.7")
    record = logging.makeLogRecord({"msg": "it said %s", "args": ("a\nERROR \x1b[2J",), "levelname": "INFO"})
    line = json.loads(_LineFormatter("desk", as_json=True).format(record))
    assert (line["service"], line["run_id"], line["episode_id"]) == ("desk", "nightly", "nightly.7")
    assert (
        _LineFormatter("desk", as_json=False)
        .format(record)
        .endswith("desk nightly.7 it said a\\nERROR \\x1b[2J")
    )
