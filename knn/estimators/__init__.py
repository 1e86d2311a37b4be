"""Estimators, which combine a neighbor index with a rule for the prediction."""
