"""Seeded streams, real data sets and users' tables."""
