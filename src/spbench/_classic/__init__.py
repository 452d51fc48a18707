"""Benchmarks that were written for SPBench: reading their files, and importing them."""
