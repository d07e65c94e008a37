"""The evaluation harnesses that `benchmarks.desk_calls` compares. Each runs in its own process."""
