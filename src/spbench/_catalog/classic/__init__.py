"""Reading the files of benchmarks that were written for SPBench."""
