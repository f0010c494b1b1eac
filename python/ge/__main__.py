"""The `ge` command."""

import os
import signal
import sys

from ge import _native


def main() -> None:
    # Python's own handler would wait for the command to finish.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("GE_PYTHON", sys.executable)
    os.environ["GE_EXTENSION"] = _native.__file__
    sys.exit(_native.command_line(["ge", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
