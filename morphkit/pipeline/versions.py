"""The versions that results depend on."""

from morphkit import __version__
from morphkit.libraries import LIBRARIES, library_versions


def versions() -> dict[str, str]:
    """The versions of morphkit, of Python and of every library that can change a result."""
    return {"morphkit": __version__, **library_versions(*LIBRARIES)}
