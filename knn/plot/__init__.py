"""A classifier and its query as a `Figure`: plain data in pixels, which any renderer can draw."""
