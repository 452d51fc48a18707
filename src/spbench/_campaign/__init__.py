"""Whole experiments from one file, on this machine or on a Dask cluster."""
