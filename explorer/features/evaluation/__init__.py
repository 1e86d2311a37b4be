"""Scores under the scene's evaluation method: the curve against k, and the Evaluate tab."""
