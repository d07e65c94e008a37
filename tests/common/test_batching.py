import asyncio

from hypothesis import given
from hypothesis import strategies as st

from enders_common.rpc.batching import MessageBatcher


@given(st.lists(st.tuples(st.sampled_from([0, 60]), st.integers(1, 3), st.integers(0, 2)), max_size=30))
def test_every_item_is_sent_once_and_in_order_however_it_is_batched(additions):
    async def sent():
        batcher = MessageBatcher(list)

        async def add():
            for item, (linger, most, turns) in enumerate(additions):
                batcher.reserve_batch(linger, most).append(item)
                for _ in range(turns):
                    await asyncio.sleep(0)
            batcher.close()

        adding = asyncio.create_task(add())
        batches = [list(batch) async for batch in batcher]
        await adding
        return batches

    batches = asyncio.run(sent())
    assert all(batches) and [item for batch in batches for item in batch] == list(range(len(additions)))
