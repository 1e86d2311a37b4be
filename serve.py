"""Set up, build and serve KNN Explorer. Needs only Python 3.15 and Node.js 26."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tools.commands import BuildError
from tools.environment import VENV_DIRECTORY, VENV_PYTHON, install_dependencies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")
    parser.add_argument("--no-browser", action="store_true", help="do not open the page")
    options = parser.parse_args()

    install_dependencies()
    if Path(sys.prefix).resolve() != VENV_DIRECTORY.resolve():
        restart_in_venv()

    # These imports need the virtual environment's packages.
    from knn import InputError, datasets, server
    from knn.signals import exit_on_termination
    from tools.build import build_site

    try:
        listener = server.create_listener(options.port)
    except InputError as error:
        sys.exit(str(error))
    with listener, exit_on_termination():
        predict_row = server.create_row_predictor(datasets.load_fruit())
        app = server.create_app(build_site(), predict_row, rebuild=build_site)
        server.run_server(app, listener, open_browser=not options.no_browser)


def restart_in_venv() -> None:
    command = [str(VENV_PYTHON), __file__, *sys.argv[1:]]
    if os.name == "nt":  # Windows cannot replace a running process.
        sys.exit(subprocess.call(command))
    os.execv(VENV_PYTHON, command)


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
