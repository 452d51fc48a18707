"""The ways to start a run and get its outcome."""
