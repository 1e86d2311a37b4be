"""Synthetic pen strokes for the ten digits, in several letterforms, with seeded distortions.

A letterform is strokes separated by "|", with x,y control points in a box 100 high. A stroke that
starts with "~" is smoothed.
"""

import numpy as np

# Held out: the constants of knn/images/drawing.py were chosen on other letterforms.
LETTERFORMS = """
0 ~40,2 8,8 -3,55 18,103 55,95 66,40 48,-2 25,8
0 ~18,8 0,45 8,98 40,102 52,55 42,0 12,5 8,22
0 ~38,0 70,15 74,70 45,105 5,92 -4,35 20,2 48,4
1 ~22,0 24,50 18,100
1 2,30 28,0 24,100
1 10,10 20,0 20,100
1 2,22 24,0 23,98|2,100 46,98
2 ~2,18 22,-4 56,8 50,48 4,100 4,100 62,97
2 ~8,30 0,5 40,-6 62,30 20,80 0,98 0,98 30,90 66,98
2 ~4,10 42,-4 52,40 22,98 0,98 4,74 32,88 58,100
3 ~2,8 38,-6 60,20 24,46 24,46 62,55 56,98 20,102 2,92
3 ~8,14 28,-3 54,8 44,40 14,50 14,50 50,46 66,78 38,104 0,96
3 ~2,2 56,2 56,2 24,38 24,38 60,48 54,94 4,98
4 8,2 2,56 60,54|46,0 46,100
4 45,0 2,66 66,64|47,2 45,100
4 ~14,0 0,52 20,56 54,48|56,2 50,100
5 60,2 14,0 6,46|~6,46 42,36 62,66 44,102 2,94
5 ~12,2 4,48 4,48 36,34 62,58 52,98 18,102 2,84|12,2 58,0
5 ~56,2 16,2 4,36 48,44 60,84 28,104 2,94
6 ~48,2 14,16 -2,66 18,104 56,94 58,54 24,50 4,74
6 ~34,0 4,44 4,94 42,104 62,70 38,50 8,66
6 ~56,6 24,-2 0,44 6,98 48,102 56,62 26,52 6,80
7 2,4 60,0 26,100
7 ~0,0 58,4 58,4 36,52 28,100
7 0,2 58,0 24,100|14,54 62,52
7 2,14 4,2 62,0 28,100
8 ~54,14 34,-4 4,8 8,38 52,60 56,96 16,104 0,74 30,48 54,18
8 ~28,46 54,26 48,-2 8,0 4,28 56,66 50,102 6,100 4,66 28,46
8 ~30,2 6,6 6,38 30,46 54,36 52,4 30,2|~30,46 2,56 4,98 32,102 58,92 56,54 30,46
9 ~54,10 26,-4 -2,18 8,50 44,42 56,10 56,10 48,100
9 ~56,14 30,-4 2,12 4,46 38,50 58,24 58,24 56,78 32,102 6,94
9 ~50,4 14,0 0,34 28,48 54,14 54,14 30,100
"""


def smooth_path(points):
    """Apply Chaikin's corner cutting. A repeated control point stays nearly a corner."""
    for _ in range(3):
        cuts = np.stack(
            [0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1
        )
        points = np.vstack([points[0], cuts.reshape(-1, 2), points[-1]])
    return points


def generate_strokes(form, rng):
    """Return `form` with a random size, aspect, slant, rotation and position in the unit square."""
    angle, slant = rng.normal(0, 0.07), rng.uniform(-0.35, 0.2)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    transform = np.array([[rng.uniform(0.7, 1.3), 0], [slant, 1]]) @ rotation
    paths = []
    for text in form.split("|"):
        points = np.array([pair.split(",") for pair in text.lstrip("~").split()], float)
        points += rng.normal(0, 2.5, points.shape)
        paths.append((smooth_path(points) if text[0] == "~" else points) @ transform)
    all_points, size = np.vstack(paths), rng.uniform(0.2, 0.9)
    low, scale = all_points.min(axis=0), size / np.ptp(all_points, axis=0).max()
    offset = rng.uniform(0, 1 - size, 2)
    return [tuple(map(tuple, ((path - low) * scale + offset).tolist())) for path in paths]


def generate_drawings(count_per_form, seed):
    """Yield (digit, strokes)."""
    rng = np.random.default_rng(seed)
    for line in LETTERFORMS.strip().splitlines() * count_per_form:
        digit, form = line.split(" ", 1)
        yield digit, generate_strokes(form, rng)
