"""Getting a dataset's scores from a recogniser that gives no templates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError, first_few
from morphkit.evaluation.colour import colour_plan
from morphkit.evaluation.scoring import score
from morphkit.metrics.polarity import worse_than_chance
from morphkit.metrics.tally import equal_error_rate
from morphkit.pipeline.handover import name_prefix, write_handover
from morphkit.recognition.command import Command
from morphkit.recognition.returned import ReturnedScores
from morphkit.scores.numbers import check_distances
from morphkit.study.comparisons import (
    ImageList,
    Positions,
    ScoreStore,
    all_pairs,
    non_mated_sample,
    write_scores,
)
from morphkit.study.components import Component
from morphkit.study.embedding import keys_of
from morphkit.study.layout import handover_folder, measurements, medium_folder
from morphkit.study.matching import PairScorer, ScoreCache
from morphkit.study.plan import DIGITAL_SCENARIO, ComparisonPlan
from morphkit.study.progress import say
from morphkit.study.templates import System

MAX_COMPARISONS = 20_000_000


def _failed_images(images: ImageList, pairs: Positions, scores: NDArray[Any], errors: dict[int, str]) -> dict[str, str]:
    """The images of which no comparison has a score, each with the reason."""
    failed, reasons = np.isnan(scores), {int(image): why for row, why in errors.items() for image in pairs[row]}
    lost = np.setdiff1d(pairs[failed], pairs[~failed]).tolist()
    return {images.files[image]: reasons.get(image, "none of its comparisons has a score") for image in lost}


def _check_polarity(plan: ComparisonPlan, store: ScoreStore, seed: int) -> None:
    scores = score(plan, store, DIGITAL_SCENARIO, seed)
    higher, (mated, non_mated) = scores.higher_is_match, scores.bona_fide.tallies()
    if not (mated.count and non_mated.count):
        raise MorphkitError(f"it gave no score for any {'non-mated' if mated.count else 'mated'} pair")
    if worse_than_chance(eer := equal_error_rate(mated, non_mated)[0], min(mated.count, non_mated.count)):
        raise MorphkitError(
            f"one person's photos score {'lower' if higher else 'higher'} than different people's (EER {eer:.1f}%), "
            f"which is the wrong side for the stated polarity; set `higher_is_match: {str(not higher).lower()}`"
        )


def _cache_recipe(component: Component[Any]) -> object:
    """What the scores depend on. How a program is scheduled is no part of that."""
    model, stamp = component.model, component.stamp
    if isinstance(model, Command):
        return model.run, model.failure_codes, stamp["files"], stamp["other_inputs"]
    return stamp


def _score(component: Component[Any], dataset: str) -> None:
    study, model, plan = component.study, component.model, colour_plan(ComparisonPlan.read(dataset))
    images, sample, folder = (
        ImageList(plan),
        non_mated_sample(component),
        measurements(dataset, "templates", component.name),
    )
    pairs = all_pairs(plan, images, sample, study.params.seed)
    if len(pairs) > MAX_COMPARISONS:
        raise MorphkitError(
            f"{len(pairs):,} comparisons are past the limit of {MAX_COMPARISONS:,}; "
            "morph fewer pairs, or lower this recogniser's `non_mated`"
        )
    files = [medium_folder(dataset).parent.absolute() / file for file in images.files]
    keys, errors, scores = keys_of(files), {}, None
    if isinstance(model, ReturnedScores):
        named = write_handover(handover := handover_folder(dataset, component.name), dataset, files, keys, pairs)
        others = tuple({name_prefix(name) for name in study.dataset_names} - {name_prefix(dataset)})
        say(f"{component.name}: {len(asked := sorted(set(named))):,} comparisons, listed in {handover / 'pairs.csv'}")
        if (returned := model.read(asked, lambda name: name.startswith(others))) is not None:
            scores = np.array(list(map(dict(zip(asked, returned, strict=True)).get, named)))
    else:
        scorer = PairScorer(model, files, pairs)
        cache = ScoreCache((_cache_recipe(component), scorer.sample_answer()), keys, pairs)
        scores, errors = scorer.scores(cache, component.name), scorer.errors
    failures = {} if scores is None else _failed_images(images, pairs, scores, errors)
    system = System.of(component, None, "its own", non_mated=sample)
    write_scores(folder, system, pairs, scores, failures)
    if scores is None:
        say(f"{component.name} is pending: hand that folder over, and save the scores that come back as {model.file}")
        return
    _check_polarity(plan, ScoreStore(folder, plan), study.params.seed)
    if not system.higher_is_match:
        check_distances("its scores", scores, "give NaN; if not, negate the scores and set higher_is_match: true")
    listed = f"; failures to acquire: {first_few(failures)}" if failures else ""
    say(
        f"{component.name}: {np.count_nonzero(~np.isnan(scores)):,} of {len(scores):,} comparisons have a score{listed}"
    )


def score_dataset(component: Component[Any], dataset: str) -> None:
    """Store a closed recogniser's scores of all of a dataset's comparisons, or that they are pending."""
    try:
        _score(component, dataset)
    except MorphkitError as error:
        raise MorphkitError(f"{component}: {error}") from None
