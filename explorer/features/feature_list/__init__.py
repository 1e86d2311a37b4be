"""The Features list: which columns are features, and what switching each would do to the score."""
