"""Sign-in links are single-use, sessions expire, and signing out revokes them."""

import time

import jwt
import pytest

from enders_common.settings import Settings
from enders_gateway.access.sessions import Caller, SessionManager
from enders_gateway.storage.run_store import RunStore
from tests.support.site import PASSWORD

HOUR, WEEK = 3600, 7 * 24 * 3600


@pytest.fixture
async def store(site):
    """A second connection to the site's store, as another gateway has."""
    site.anonymous.get("/runs").raise_for_status()
    yield (store := RunStore(Settings(home=site.home)))
    await store.close()


def get_role(site, bearer):
    return site.create_client(bearer).get("/session").json()["role"]


def test_a_sign_in_link_starts_one_session_and_authorizes_nothing_else(site):
    link = SessionManager(site.token, "", None).create_sign_in_link()
    assert get_role(site, link) == "anonymous"
    assert get_role(site, site.create_session_token(link)) == "operator"
    assert site.create_client(link).post("/session").status_code == 401


def test_a_session_is_never_renewed(site):
    session_token = site.create_session_token(site.token)
    assert site.create_session_token(session_token) == session_token


@pytest.mark.parametrize("role", ["player", "member", "operator"])
async def test_signing_out_revokes_that_session_on_every_gateway(site, store, role):
    secret = {"player": "", "member": PASSWORD, "operator": site.token}[role]
    revoked, other = site.create_session_token(secret), site.create_session_token(secret)
    replica = SessionManager(site.token, PASSWORD, store)
    assert (await replica.authenticate_caller(revoked)).role == role
    assert site.create_client(revoked).delete("/session").status_code == 204
    assert (get_role(site, revoked), get_role(site, other)) == ("anonymous", role)
    assert site.create_client(revoked).post("/session").status_code == 401
    assert await replica.authenticate_caller(revoked) == Caller()


async def test_links_and_sessions_expire(site, store, monkeypatch):
    sessions, now = SessionManager(site.token, PASSWORD, store), time.time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now - HOUR - 1)
        link, recent_session = sessions.create_sign_in_link(), sessions.create_session("member")
        patch.setattr(time, "time", lambda: now - WEEK - 1)
        old_session = sessions.create_session("member")
    assert site.create_client(link).post("/session").status_code == 401
    assert (get_role(site, recent_session), get_role(site, old_session)) == ("member", "anonymous")


async def test_session_is_invalid_after_tampering_or_secret_change(store):
    sessions = SessionManager("token", "password", store)
    member, operator = sessions.create_session("member"), sessions.create_session("operator")
    claims = jwt.decode(member, options={"verify_signature": False}) | {"role": "operator"}
    altered = f"{operator.rpartition('.')[0]}.{member.rpartition('.')[2]}"
    for bearer in (altered, jwt.encode(claims, None, "none"), "a.b.c", "ñ"):
        assert await sessions.authenticate_caller(bearer) == Caller()
    assert await SessionManager("token", "changed", store).authenticate_caller(member) == Caller()
    assert (await SessionManager("token", "changed", store).authenticate_caller(operator)).role == "operator"
    assert await SessionManager("changed", "password", store).authenticate_caller(operator) == Caller()
    assert not SessionManager("token", "", store).is_password("")
