"""Type aliases for NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]
type LabelArray = NDArray[Any]
type Polygon = tuple[tuple[float, float], ...]
"""The vertices of a polygon, relative to its center. Empty for a circle."""
