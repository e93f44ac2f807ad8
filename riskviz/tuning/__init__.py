"""Choosing settings: sweeps, scores and tables to try them on."""
