"""The flame graph of -profile: recording with perf, unwinding its samples, and drawing them."""
