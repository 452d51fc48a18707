"""Helpers that know nothing of benchmarks: errors, paths, files, readers and hardware facts."""
