"""One detector's results, to look things up in."""

from collections.abc import Iterator

from morphkit.evaluation.results import Result
from morphkit.report.blocks import Number, number
from morphkit.report.sections.context import Context
from morphkit.study.detector_trials import PRETRAINED, UNWARPED, Training, default_training, system_name


class DetectorView:
    def __init__(self, context: Context, name: str) -> None:
        self.name, self.about = name, context.summary.detectors[name]
        self.trainings: list[str] = [each for each in self.about.run.trainings if not Training.parse(each).left_out]
        self.on_all_methods = [each for each in self.trainings if Training.parse(each).on_all_methods]
        self.first, self.default = self.trainings[0], default_training(self.trainings)
        systems = {system_name(name, training): training for training in self.trainings}
        self._rows = {
            (systems[row.system], row.enrolled, row.method, row.metric): row
            for row in context.results.among("system", systems)
        }
        self.media = list(dict.fromkeys(key[1] for key in self._rows))
        self.methods = list(dict.fromkeys(key[2] for key in self._rows if key[2]))

    @property
    def label(self) -> str:
        return f"{self.name} (control)" if self.about.run.control else self.name

    @property
    def subject(self) -> str:
        """The start of a sentence about the detector, as it would be trained for real use."""
        what = "control" if self.about.run.control else "detector"
        return f"The {what} '{self.name}', trained on {self.trained_on(self.default)},"

    def trained_on(self, training: str) -> str:
        if training == PRETRAINED:
            elsewhere = self.about.run.trained_on
            return ", ".join(filter(None, (elsewhere.dataset, elsewhere.label))) if elsewhere else "its maker's data"
        parsed = Training.parse(training)
        methods = f", {parsed.method} only" if parsed.method else f", without {parsed.left_out}" * bool(parsed.left_out)
        return " + ".join(parsed.media) + methods

    def get(self, training: str, medium: str, metric: str, method: str = "", end: str = "") -> Result | None:
        """One result. A medium without warped bona fides has only the metric's `_unwarped` form, so that is given."""
        plain = self._rows.get((training, medium, method, metric + end))
        return plain or self._rows.get((training, medium, method, metric + UNWARPED + end))

    def show(self, training: str, medium: str, metric: str, method: str = "", end: str = "") -> Number:
        return number(self.get(training, medium, metric, method, end), signed=end in ("_change", "_augmentation"))

    def medium_name(self, medium: str) -> str:
        return f"{medium} (no warps)" if medium in self.about.unwarped else medium

    def cases(self, trainings: list[str]) -> Iterator[tuple[str, str, list[str | Number]]]:
        """Each training and tested medium, with the first cells of its row in a table."""
        for training in trainings:
            for medium in self.media:
                yield training, medium, [self.label, self.trained_on(training), self.medium_name(medium)]
