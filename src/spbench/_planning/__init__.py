"""Turning options into the specifications of runs. Nothing is built, fetched or run here."""
