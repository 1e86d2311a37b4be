"""Drivers, fakes and data generators that tests and benchmarks share."""
