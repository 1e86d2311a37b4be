"""A Hatchling build hook that adds the built site to the wheel, so its users need no Node.js."""

from __future__ import annotations

import sys
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SiteHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # An editable install serves the checkout's build/site.
            return
        sys.path.insert(0, self.root)  # Hatchling loads this file alone, not as part of `tools`.
        from tools.commands import BuildError, run_command
        from tools.environment import check_versions, install_node_packages

        self.site_directory = TemporaryDirectory()  # Deleted when the hook is garbage-collected.
        try:
            check_versions()
            install_node_packages(include_dev=False)
            run_command(sys.executable, "-m", "tools.build", self.site_directory.name)
        except BuildError as error:
            sys.exit(str(error))
        build_data["force_include"][self.site_directory.name] = "knn/site"
