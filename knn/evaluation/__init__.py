"""Scores for each k."""
