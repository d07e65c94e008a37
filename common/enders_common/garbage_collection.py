"""Tunes Python's cyclic garbage collector for processes that hold many live objects."""

import gc

# More objects than 1,000 concurrent calls hold. Neither calls nor imports create cycles, and each
# collection would pause the process for about 0.2 s.
_OBJECTS_BETWEEN_COLLECTIONS = 250_000


def reduce_gc_frequency() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
