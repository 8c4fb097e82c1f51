"""Prepare a new clone, or a study whose installation has changed."""

from morphkit.pipeline import links
from morphkit.pipeline.protection import protect_study
from morphkit.pipeline.snapshots import synchronise_inputs
from morphkit.pipeline.upgrade import check_pipeline
from morphkit.study.progress import say


def run() -> None:
    links.refresh()
    check_pipeline()
    for notice in protect_study():
        say(notice)
    synchronise_inputs()
