"""The Python tab: the scene as a script, and the sketch editor."""
