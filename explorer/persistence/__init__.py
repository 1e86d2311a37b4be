"""Scenes as bytes, and saving them as the user works."""
