import pytest

from tests.support.app_driver import AppDriver


@pytest.fixture
def driver():
    return AppDriver().wait_until_idle()
