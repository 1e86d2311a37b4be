"""The Data tab: the grid of cells, and the roles of the columns."""
