"""Figures. Each kind of plot draws on the axes that figure.py gives it."""
