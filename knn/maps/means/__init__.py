"""The neighbors' mean value at every pixel, under a Minkowski metric.

The traversal has the cells, costs and bounds of `knn.maps.quadtree`, which defines those terms.
But a mean changes wherever one neighbor does, so a cell is resolved only if its neighbors are the
same throughout. Two things keep that fast:

- A certain candidate is *folded*: its value is added to the cell's running sum, and it leaves the
  list. The cell's pixels choose only the `remaining` neighbors, from a few uncertain candidates.
  A 1/d weight differs at every pixel, so under distance weights nothing is folded.
- A pixel ranks its candidates by rounded costs. Exact distances and the tie rule are needed only
  where the last neighbor and the next candidate are within the rounding error of each other.

Read in this order:

1. `refiner`: the traversal, from one cell that covers the map down to single pixels.
2. `selection`: which candidates are certain or excluded, and the votes of tied ones.
3. `affine_bound`: a tighter selection for short lists under Euclidean distance.
4. `pixels`: the last level.

`cells` defines the array layouts, `row_values` what is averaged, and `raster` the result.

Costs are (m, siblings, parents): the padded length of a candidate list, the children of one cell,
and the cells being split. A flat axis of children is (siblings, parents) in C order.
"""
