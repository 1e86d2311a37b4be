"""Rows that are square grayscale images, and drawings as queries to them."""
