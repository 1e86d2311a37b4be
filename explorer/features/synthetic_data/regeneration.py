"""Replaces a scene's generated table with that of another configuration."""

import math
from dataclasses import replace

from explorer.state.scene import Scene
from explorer.state.table_edits import rebuild_scene
from knn.datasets.synthetic import SyntheticDataConfig, generate_dataset_in_steps
from knn.progress import Steps
from knn.table.roles import convert_to_table


def regenerate_scene(scene: Scene, config: SyntheticDataConfig) -> Steps[Scene]:
    """The columns that remain keep their roles and query values, and new ones become features."""
    data = yield from generate_dataset_in_steps(config)
    table, roles = convert_to_table(data)
    previous_label = len(scene.table.columns) - 1  # A generated label is the last column.
    if scene.roles.label == previous_label:
        features = tuple(j for j in roles.features if j in scene.features or j >= previous_label)
        roles = replace(roles, features=features or roles.features)
    query = scene.query[: min(previous_label, roles.label)]
    query += (math.nan,) * (len(table.columns) - len(query))
    generated = replace(
        scene, table=table, roles=roles, classes=data.classes, query=query, synthetic_config=config
    )
    return (yield from rebuild_scene(generated, scene.features))
