"""Explanations of a single prediction."""
