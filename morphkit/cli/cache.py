"""`morphkit cache`."""

from typing import Annotated

import typer

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Show or reduce the size of the cache of results.",
)


@app.command()
def size() -> None:
    """Show how much disk space each kind of cached result takes."""
    from morphkit.cache import cache_root, usage

    kinds = usage()
    for kind, (count, size_bytes) in kinds.items():
        print(f"{kind:<12} {count:>9,} entries {size_bytes / 1e6:>10,.1f} MB")
    print(f"{sum(size_bytes for _, size_bytes in kinds.values()) / 1e6:,.1f} MB in {cache_root()}")


@app.command()
def prune(
    keep_mb: Annotated[
        float, typer.Option(min=0, help="Keep this many megabytes of the most recently used results.")
    ] = 0,
) -> None:
    """Delete cached results. They are computed again when needed, so this is safe even during a run."""
    from morphkit import cache

    print(f"Freed {cache.prune(int(keep_mb * 1e6)) / 1e6:,.1f} MB")
