"""A short course of ready scenes, each with a point to make."""
