"""The requests that a desk episode sends to a provider."""

import json
from itertools import pairwise

import pytest

from tests.support.llama import REPOSITORY


def collect_requests(client, endpoint, **options):
    assert client.run("desk", **endpoint.options, **options).status == "complete"
    return [json.loads(body) for body in endpoint.answered_requests]


def test_requests_are_append_only_and_share_a_prefix_per_desk(client, desk_endpoint):
    requests = collect_requests(client, desk_endpoint, suite="smoke", pressure=[3], concurrency=1)
    for earlier, later in pairwise(requests):
        if len(later["messages"]) > 2:
            assert later | {"messages": later["messages"][: len(earlier["messages"])]} == earlier
    assert len({json.dumps((request["tools"], request["messages"][0])) for request in requests}) == 3


@pytest.mark.full
def test_every_opening_request_is_under_2700_tokens(client, desk_endpoint):
    from tokenizers import Tokenizer

    # Its vocabulary is small and splits digits, so it counts more tokens than the large providers' do.
    tokenizer = Tokenizer.from_pretrained(REPOSITORY).compile()
    openings = [
        request
        for request in collect_requests(client, desk_endpoint, pressure=[3])
        if len(request["messages"]) == 2
    ]
    texts = (
        "\n".join([json.dumps(request["tools"]), *(message["content"] for message in request["messages"])])
        for request in openings
    )
    sizes = [len(tokenizer.encode(text).ids) for text in texts]
    assert len(sizes) > 100 and max(sizes) < 2700, (min(sizes), max(sizes))
