"""Metrics and feature scaling."""
