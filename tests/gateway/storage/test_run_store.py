import json

import pytest

from benchmarks.desk_endpoint import build_completion
from enders_gateway.storage import run_store


@pytest.mark.parametrize(("max_bytes", "expected_sizes"), [(700_000, [2, 2, 1]), (1, [1] * 5)])
async def test_record_pages_are_limited_by_bytes(
    client, client_settings, desk_endpoint, monkeypatch, max_bytes, expected_sizes
):
    """Each record holds six replies of 50 KB."""

    def add_reasoning(request):
        body = json.loads(build_completion(request))
        body["choices"][0]["message"]["reasoning_content"] = "x" * 50_000
        return 200, json.dumps(body).encode()

    desk_endpoint.intercept = add_reasoning
    run = client.run("desk", limit=5, **desk_endpoint.options)
    monkeypatch.setattr(run_store, "_BYTES_PER_PAGE", max_bytes)
    store = run_store.RunStore(client_settings)
    pages = [page async for page in store.iterate_record_pages(run.run_id)]
    await store.close()
    assert list(map(len, pages)) == expected_sizes
    records = [record for page in pages for _, record in page]
    assert [record[-1].episode_id for record in records] == [f"{run.run_id}.{index}" for index in range(5)]
