"""The Features list's state, job and actions."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from explorer.actions import ActionEvent, Scope, action, edit, parse_column_index, parse_page_index
from explorer.feature import AnyPanel, PageFeature, Panel
from explorer.features.feature_list.effects import EffectSample, compute_effect, score_sample
from explorer.features.feature_list.view import Effects, list_columns, render_features
from explorer.scheduler import JobType, Priority
from explorer.state.scene import Document, Scene
from explorer.state.store import Store
from explorer.state.table_edits import set_features
from knn import InputError
from knn.progress import Steps

EFFECTS_JOB = JobType("", Priority.PREVIEW, 0.01, waits_for_idle=True)


class FeatureListFeature(PageFeature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.page = 0
        self.is_selection_cleared = False
        """After None. A scene needs a feature, so the previous ones apply until one is ticked."""
        self._effects_key: tuple[object, ...] = ()
        self._effects = Effects()

    @property
    def effects(self) -> Effects:
        """Those that have been computed so far for the present scene."""
        return self._effects if self._effects_key == self._get_effects_key() else Effects()

    def _get_effects_key(self) -> tuple[object, ...]:
        """What the effects depend on. A data set stands for its table and roles."""
        scene = self.store.before_drag.scene
        method = scene.evaluation, scene.score_name, scene.test_file
        return scene.data, scene.get_model_arguments(), method, self.page

    def get_panels(self) -> Iterable[AnyPanel]:
        yield Panel("features", self._select_props, render_features)

    def _select_props(self) -> tuple[Scene, int, bool, Effects, bool]:
        prepared = self.store.before_drag
        is_sampled = EffectSample.from_scene(prepared).is_partial
        scene = prepared.scene
        if prepared.component_view:  # No feature is an axis, and the pointer moves them all.
            scene = replace(self.store.answered.scene, axes=())
        return scene, self.page, self.is_selection_cleared, self.effects, is_sampled

    def reconcile_jobs(self) -> None:
        if self.store.committed is self.store.before_drag:
            key = self._get_effects_key()
            self.store.scheduler.ensure_job(EFFECTS_JOB, key, partial(self._compute_effects, key))
        else:
            self.store.scheduler.cancel_job(EFFECTS_JOB)

    async def _compute_effects(self, key: tuple[object, ...]) -> None:
        prepared, run_steps = self.store.before_drag, self.store.scheduler.run_steps
        scene, sample = prepared.scene, EffectSample.from_scene(prepared)
        if not (columns := list_columns(scene, self.page)[0]) or len(scene.data) < 2:
            return
        with suppress(InputError):  # The curve says why the scene has no score.
            scores = await run_steps(score_sample(scene, sample))
            changes: dict[int, float | None] = {}
            for column in columns:
                change = await run_steps(compute_effect(scene, column, sample, scores))
                changes = changes | {column: change}  # A new object, so that the props differ.
                self._effects_key = key
                self._effects = Effects(scores.score_name, len(scores.rows), changes)

    def handle_commit(self, previous: Document) -> None:
        if previous.storage_id != self.store.document.storage_id:
            self.page = 0
        scene = self.store.scene
        if (previous.scene.table, previous.scene.roles) != (scene.table, scene.roles):
            self.is_selection_cleared = False

    @edit("feature", Scope.COLUMN)
    def toggle_feature_column(self, scene: Scene, event: ActionEvent) -> Steps[Scene]:
        selected = () if self.is_selection_cleared else scene.roles.features
        self.is_selection_cleared = False
        return set_features(scene, {*selected} ^ {parse_column_index(scene, event.argument)})

    @edit("all-features", Scope.COLUMN)
    def select_all_features(self, scene: Scene, _: ActionEvent) -> Steps[Scene]:
        self.is_selection_cleared = False
        return set_features(scene, set(range(len(scene.table.columns))) - {scene.roles.label})

    @action("no-features", Scope.DOCUMENT)
    def clear_selection(self, _: ActionEvent) -> None:
        self.is_selection_cleared = True

    @action("features-page")
    def set_page(self, event: ActionEvent) -> None:
        self.page = parse_page_index(event)
