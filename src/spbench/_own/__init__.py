"""The user's own benchmarks, applications and inputs, in spbench-own/."""
