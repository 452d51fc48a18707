"""Work that takes many runs: sweeps, searches, comparisons and campaigns."""
