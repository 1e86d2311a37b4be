"""Nine points on a grid. The mouse position is classified by its three nearest neighbors."""

import p5
from knn import KNNClassifier

CELL_SIZE = 10  # pixels per grid unit
CANVAS_SIZE = 400
HALF_SIZE = CANVAS_SIZE // 2

POINTS_BY_COLOR = {
    "red": [(8, -8), (8, -10), (4, -10)],
    "green": [(-6, 6), (-4, 6), (-6, 2)],
    "blue": [(5, 5), (5, 10), (5, 15)],
}
POINTS = [point for points in POINTS_BY_COLOR.values() for point in points]
COLORS = [color for color, points in POINTS_BY_COLOR.items() for _ in points]

model: KNNClassifier


def setup() -> None:
    global model
    model = KNNClassifier(k=3).fit(POINTS, COLORS)
    p5.create_canvas(CANVAS_SIZE, CANVAS_SIZE)
    p5.frame_rate(30)
    p5.describe("Nine colored points on a grid, with lines from the mouse to the nearest three")


def draw() -> None:
    query = ((p5.mouse_x - HALF_SIZE) / CELL_SIZE, (p5.mouse_y - HALF_SIZE) / CELL_SIZE)
    explanation = model.explain(query)

    p5.clear()
    p5.translate(HALF_SIZE, HALF_SIZE)
    draw_grid()
    for point, color in zip(POINTS, COLORS, strict=True):
        draw_point(point, color)
    for neighbor in explanation.neighbors:
        draw_line(query, POINTS[neighbor.row], COLORS[neighbor.row])
    draw_point(query, str(explanation.label))


def draw_grid() -> None:
    p5.stroke(0, 100)
    p5.stroke_weight(1)
    for offset in range(-HALF_SIZE, HALF_SIZE, CELL_SIZE):
        draw_grid_lines(offset)
    p5.stroke(0)
    p5.stroke_weight(2)
    draw_grid_lines(0)


def draw_grid_lines(offset: float) -> None:
    p5.line(-HALF_SIZE, offset, HALF_SIZE, offset)
    p5.line(offset, -HALF_SIZE, offset, HALF_SIZE)


def draw_point(point: tuple[float, float], color: str) -> None:
    p5.stroke(color)
    p5.stroke_weight(CELL_SIZE)
    p5.point(point[0] * CELL_SIZE, point[1] * CELL_SIZE)


def draw_line(start: tuple[float, float], end: tuple[float, float], color: str) -> None:
    p5.stroke(color)
    p5.stroke_weight(3)
    p5.line(start[0] * CELL_SIZE, start[1] * CELL_SIZE, end[0] * CELL_SIZE, end[1] * CELL_SIZE)
