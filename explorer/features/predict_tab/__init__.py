"""The Predict tab: labels for the rows that have none, or for a second table."""
