"""What is particular to scoring a regressor."""
