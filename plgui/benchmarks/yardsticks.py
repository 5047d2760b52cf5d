"""Small programs that the timings run in processes of their own. The first argument names one."""

import subprocess
import sys
import threading
lazy import resource

lazy import rawpy


def develop(photo: str) -> None:
    rawpy.imread(photo).postprocess(output_bps=16)


def spin() -> None:
    """Keep a core busy until the parent lets go."""
    parent = threading.Thread(target=sys.stdin.read)
    parent.start()
    while parent.is_alive():
        pass


def meter(*command: str) -> None:
    """Print a command's peak memory in KiB. A child inherits its parent's peak, so the parent has to be small."""
    status = subprocess.call(command)
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    sys.exit(status)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
