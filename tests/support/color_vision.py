"""Differences between colors, as viewers with normal or dichromatic vision perceive them."""

import numpy as np

# In linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
VISION_MATRICES = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
# Björn Ottosson's Oklab.
RGB_TO_LMS = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
LMS_TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)
LUMINANCE_WEIGHTS = np.array([0.2126, 0.7152, 0.0722])
PROJECTOR_SATURATION, PROJECTOR_CONTRAST_RATIO = 0.75, 10
CONDITIONS = (*VISION_MATRICES, "projector")


def convert_to_oklab(colors, condition="normal"):
    """Return (colors, 3), times 100, so that a just noticeable difference is about 2."""
    values = np.array(colors) / 255
    linear = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    if condition == "projector":
        gray = linear @ LUMINANCE_WEIGHTS[:, None]
        linear = gray + PROJECTOR_SATURATION * (linear - gray)
        linear += (1 - linear) / PROJECTOR_CONTRAST_RATIO
    else:
        linear = (linear @ np.transpose(VISION_MATRICES[condition])).clip(0, 1)
    return 100 * np.cbrt(linear @ RGB_TO_LMS.T) @ LMS_TO_OKLAB.T


def compute_min_difference(colors, condition):
    """Return the smallest distance in Oklab between any two of `colors`."""
    points = convert_to_oklab(colors, condition)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return distances[np.triu_indices(len(points), 1)].min()
