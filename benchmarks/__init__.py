"""Speed and calibration benchmarks. Run one with `python -m benchmarks.NAME`."""
