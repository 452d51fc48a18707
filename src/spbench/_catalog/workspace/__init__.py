"""Reading spbench-own/, which holds the user's own benchmarks, applications and inputs."""
