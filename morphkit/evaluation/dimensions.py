"""How a depth matcher's G-MAP follows the number of dimensions that it uses."""

from morphkit.evaluation.collector import Rate
from morphkit.evaluation.scoring import score
from morphkit.evaluation.state import Evaluation, Scored
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.scenario import morph_figures
from morphkit.recognition.depth import Lda
from morphkit.study.plan import DIGITAL_SCENARIO
from morphkit.study.templates import TemplateStore

_STEPS = (2, 4, 6, 8, 12, 16, 20, 25, 30, 40, 50)


def swept_dimensions(model: object) -> list[int]:
    """The numbers of dimensions at which a depth recogniser is also scored; none unless its templates can be cut."""
    return [*(each for each in _STEPS if each < model.dimensions), model.dimensions] if isinstance(model, Lda) else []


def at_dimensions(count: int) -> str:
    """The end of a metric's name for a number of dimensions."""
    return f"_at_dimensions_{count}"


def _add_cut(found: Evaluation, system: str, count: int) -> None:
    store = found.systems[system]
    assert isinstance(store, TemplateStore)
    scores = score(found.plan, store.leading(count), DIGITAL_SCENARIO, found.study.params.seed)
    scored, suffix = Scored(found, system, DIGITAL_SCENARIO, scores), at_dimensions(count)
    mated, non_mated = scored.tallies
    threshold = non_mated.threshold_at(found.settings.fmr_percent)
    misses = Rate(mated.percent_not_above(threshold), mated.count, mated.subjects)
    found.collector.add(scored.case(), METRICS["fnmr"].variant(suffix), misses)
    for method, attempts in scores.morphs.items():
        values = morph_figures(attempts, threshold, misses.values, found.draws)["gmap_ma_acquired"]
        rate = Rate(values, len(attempts), attempts.subjects)
        found.collector.add(scored.case(method), METRICS["gmap_ma_acquired"].variant(suffix), rate)


def add_dimensions(found: Evaluation) -> None:
    """Add the FNMR and each method's G-MAP-MA with the templates cut short, each at the study's FMR."""
    for system, recognizer in found.study.depth_recognizers.items():
        for count in swept_dimensions(recognizer.model) if system in found.systems else ():
            _add_cut(found, system, count)
