"""The scheduler, with jobs that only record their steps."""

import asyncio

import pytest

from explorer.scheduler import JobType, Priority, Scheduler
from knn import InputError
from tests.support.app_driver import FakeClock

URGENT = JobType("Urgent", Priority.USER_REQUEST)
NORMAL = JobType("Normal", Priority.VISIBLE_RESULT)


class SchedulerDriver:
    def __init__(self):
        self.clock, self.log, self.errors, self.frame_requests = FakeClock(), [], [], []
        self.scheduler = Scheduler(
            self.clock, lambda: self.frame_requests.append(1), self.errors.append
        )

    def create_job(self, name, step_count):
        """A job each of whose steps takes a second, and so a whole time slice."""

        def generate_steps():
            for _ in range(step_count):
                self.log.append(name)
                self.clock.now += 1
                yield 0

        return lambda: self.scheduler.run_steps(generate_steps())

    def run_frames(self):
        while self.frame_requests:
            self.frame_requests.clear()
            self.scheduler.run_frame()
        return "".join(self.log)


@pytest.fixture
def driver():
    return SchedulerDriver()


def test_jobs_run_in_order_of_priority(driver):
    driver.scheduler.start_job(NORMAL, driver.create_job("n", 2))
    driver.scheduler.start_job(URGENT, driver.create_job("u", 2))
    assert driver.run_frames() == "uunn"
    assert not driver.scheduler.active_jobs


def test_job_that_shares_frames_alternates_with_the_next(driver):
    sharing = JobType("Sharing", Priority.AUTOSAVE, shares_frames=True)
    driver.scheduler.start_job(NORMAL, driver.create_job("n", 3))
    driver.scheduler.start_job(sharing, driver.create_job("s", 3))
    assert driver.run_frames() == "snsnsn"


def test_job_with_sync_budget_starts_inside_the_event(driver):
    job_type = JobType("Sync", Priority.USER_REQUEST, sync_budget_seconds=1.5)
    driver.scheduler.start_job(job_type, driver.create_job("s", 5))
    assert driver.log == ["s", "s"]


def test_idle_job_waits_for_a_pause_in_the_input(driver):
    job_type = JobType("Idle", Priority.BACKGROUND, waits_for_idle=True)
    driver.scheduler.start_job(job_type, driver.create_job("i", 1))
    driver.scheduler.record_input()
    driver.scheduler.run_frame()
    assert not driver.log
    driver.clock.now += 1
    assert driver.run_frames() == "i"


def test_ensure_job_restarts_only_when_the_key_changes(driver):
    for key, name in [(1, "a"), (1, "b"), (2, "c")]:
        driver.scheduler.ensure_job(NORMAL, key, driver.create_job(name, 3))
        driver.scheduler.run_frame()
    assert driver.run_frames() == "aaccc"
    driver.scheduler.ensure_job(NORMAL, 2, driver.create_job("d", 1))
    assert driver.run_frames() == "aaccc"


def test_job_awaiting_a_future_needs_no_frames_and_is_cleaned_up_on_cancel(driver):
    futures = []

    async def wait_twice():
        try:
            for _ in range(2):
                futures.append(asyncio.get_running_loop().create_future())
                driver.log.append(await futures[-1])
        finally:
            driver.log.append("!")

    driver.scheduler.start_job(URGENT, wait_twice)
    driver.scheduler.start_job(NORMAL, driver.create_job("n", 1))
    assert driver.run_frames() == "n"
    futures[0].set_result("r")
    assert driver.run_frames() == "nr"
    driver.scheduler.cancel_job(URGENT)
    assert (driver.run_frames(), futures[1].cancelled()) == ("nr!", True)


def test_input_error_is_reported_and_any_other_is_raised(driver):
    async def raise_error(error):
        raise error

    driver.scheduler.start_job(NORMAL, lambda: raise_error(InputError("bad input")))
    driver.run_frames()
    assert list(map(str, driver.errors)) == ["bad input"]
    driver.scheduler.start_job(NORMAL, lambda: raise_error(ZeroDivisionError()))
    with pytest.raises(ZeroDivisionError):
        driver.run_frames()
