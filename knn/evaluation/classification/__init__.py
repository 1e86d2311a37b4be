"""What is particular to scoring a classifier."""
