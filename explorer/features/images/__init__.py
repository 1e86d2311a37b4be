"""The image view: a drawing pad and thumbnails in place of the plot, for rows of pixels."""
