"""Running git and DVC in the study's folder."""

import subprocess
import sys

from morphkit.errors import MorphkitError


def git(*arguments: object, stdin: str | None = None) -> str:
    """What a git command prints; empty if it fails, as it does before the first commit."""
    done = subprocess.run(["git", *map(str, arguments)], input=stdin, capture_output=True, text=True, check=False)
    return "" if done.returncode else done.stdout


def dvc(*arguments: object) -> None:
    """Run a DVC command, and raise its error as one line."""
    command = [sys.executable, "-m", "dvc", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise MorphkitError(f"dvc {arguments[0]} failed: {' '.join(done.stderr.split()).removeprefix('ERROR: ')}")
