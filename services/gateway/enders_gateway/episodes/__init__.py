"""The ids, schedule, shards, facets and usage of a run's episodes. It depends on no other package here."""
