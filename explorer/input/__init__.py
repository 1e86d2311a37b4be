"""Pointer and keyboard events in the plot."""
