"""Edits of a scene whose rows are images."""

from collections.abc import Sequence
from dataclasses import replace

from explorer.state.scene import Scene
from explorer.state.view_edits import set_query, set_query_to_point
from knn.images.detection import IMAGE_SCALE
from knn.images.drawing import Stroke, rasterize_strokes


def apply_image_defaults(scene: Scene) -> Scene:
    """If the rows of `scene` are images, show them as such, with the first one as the query."""
    if not scene.data.image_format:
        return scene
    parameters = scene.parameters._replace(scale=IMAGE_SCALE)
    scene = replace(scene, parameters=parameters, prefers_images=True)
    return set_query_to_point(scene, scene.data, 0)


def set_query_to_drawing(scene: Scene, strokes: Sequence[Stroke]) -> Scene:
    image_format = scene.data.image_format
    assert image_format, "scene.data must hold images"
    values = image_format.to_values(rasterize_strokes(strokes, scene.data.image_style))
    return set_query(scene, dict(zip(scene.roles.features, values.tolist(), strict=True)))
