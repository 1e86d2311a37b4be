"""A panel with a background job takes one class and one entry in the feature list."""

from functools import partial

from explorer.actions import action
from explorer.app import FEATURES
from explorer.feature import PageFeature, Panel
from explorer.scheduler import JobType, Priority
from knn.plot.markup import create_element
from tests.support.app_driver import AppDriver

SUM_JOB = JobType("Summing", Priority.VISIBLE_RESULT)


class ColumnSumFeature(PageFeature):
    def __init__(self, store):
        super().__init__(store)
        self.feature_index, self.total = 0, None

    def get_panels(self):
        yield Panel(
            "column-sum", lambda: (self.total,), lambda total: create_element("p", f"{total}")
        )

    def reconcile_jobs(self):
        key = self.store.scene.data, self.feature_index
        self.store.scheduler.ensure_job(SUM_JOB, key, partial(self.compute_total, *key))

    async def compute_total(self, data, feature_index):
        def sum_in_steps():
            total = 0
            for row_index, value in enumerate(data.X[:, feature_index].tolist()):
                total += value
                yield row_index / len(data)
            return total

        self.total = await self.store.scheduler.run_steps(sum_in_steps())

    @action("sum-feature")
    def select_feature(self, event):
        self.feature_index = int(event.argument)


def test_registered_feature_runs_its_job_and_renders_its_panel():
    driver = AppDriver(feature_types=[*FEATURES, ColumnSumFeature])

    def render_changes():
        return dict(driver.wait_until_idle().app.renderer.render_changes())

    assert render_changes()["column-sum"] == "<p>19.0</p>"
    driver.dispatch_action("set", "k", 1)
    assert "column-sum" not in render_changes()
    driver.type_cell(0, 0, "108")
    assert render_changes()["column-sum"] == "<p>119.0</p>"

    driver.clock.tick = 1
    driver.dispatch_action("sum-feature", 1).run_frame()
    assert "Summing" in driver.get_html("activity")
    assert render_changes() == {"column-sum": "<p>16.0</p>"}
