"""Maps: the winning class, the vote shares or the predicted number at every pixel of a view."""
