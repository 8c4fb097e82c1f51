"""Timings. Each topic's module has `measure()`, which yields `Timing`s; `python -m benchmarks` prints them."""
