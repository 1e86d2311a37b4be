"""The `knn` command. Results go to standard output, and diagnostics to standard error."""

import os
import sys
from collections.abc import Sequence

from knn.cli.parser import parse_arguments
from knn.cli.terminal import print_diagnostic
from knn.errors import InputError
from knn.signals import exit_on_termination

SIGINT_EXIT_STATUS, SIGPIPE_EXIT_STATUS = 130, 141  # 128 + the signal number, as in a shell.


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one subcommand, and return its exit status. SIGTERM and SIGHUP raise SystemExit."""
    try:
        with exit_on_termination():
            options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
            options.run_command(options)
    except KeyboardInterrupt:
        return SIGINT_EXIT_STATUS
    except BrokenPipeError:
        # Python flushes stdout at exit, which would raise BrokenPipeError again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return SIGPIPE_EXIT_STATUS
    except (InputError, OSError) as error:
        print_diagnostic(f"knn: {error}")
        return 1
    return 0
