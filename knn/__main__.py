"""Runs the `knn` command for `python -m knn`."""

import sys

from knn.cli import main

sys.exit(main())
