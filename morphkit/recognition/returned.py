"""A recogniser that someone else runs. They get the images and a list of pairs, and send back a file of scores."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

from pydantic import field_validator

from morphkit.errors import MorphkitError, first_few
from morphkit.scores.numbers import ScoreParser, is_score
from morphkit.settings import Settings
from morphkit.tables import read_table

_COLUMNS = {
    "enrolled": ("reference", "enroled", "enrollment", "enrolment"),
    "probe": ("query",),
    "score": ("similarity", "distance"),
}

NamePair = tuple[str, str]


def _image_name(cell: str) -> str:
    """An image's name, without whatever folders the other machine put before it."""
    return cell.replace("\\", "/").rpartition("/")[2].lower()


class ReturnedScores(Settings):
    uses_torch: ClassVar[bool] = False
    public_inputs: ClassVar[bool] = True

    file: Path
    higher_is_match: bool

    @field_validator("file")
    @classmethod
    def _under_inputs(cls, file: Path) -> Path:
        if file.parts[:1] != ("inputs",) or ".." in file.parts:
            raise ValueError("must lie under inputs/, so that DVC notices when it arrives")
        return file

    def awaited_files(self) -> list[Path]:
        return [self.file]

    def read(self, asked: Sequence[NamePair], is_elsewhere: Callable[[str], bool]) -> list[float] | None:
        """The score of each pair that was asked for; None if they have not come yet.

        Rows whose enrolled image `is_elsewhere` belong to another dataset of the study.
        """
        if not self.file.exists():
            return None
        wanted, lines, scores, problems = set(asked), dict[NamePair, int](), dict[NamePair, float](), []
        rows, parse = list(read_table(self.file, _COLUMNS, list(_COLUMNS))), ScoreParser(self.file)
        for row in rows:
            pair = _image_name(row["enrolled"]), _image_name(row["probe"])
            if is_elsewhere(pair[0]):
                continue
            if pair not in wanted:
                problems.append(f"row {row.line}: {pair[0]} against {pair[1]} is not in the list of pairs")
            elif lines.setdefault(pair, row.line) != row.line:
                problems.append(f"row {row.line} repeats row {lines[pair]}")
            elif is_score(row["score"]):
                scores[pair] = parse(row["score"], row.line)
            else:
                problems.append(f"row {row.line}: '{row['score']}' is neither a score nor NaN")
        if rows and not (lines or problems):
            return None
        missing = ((line, pair) for line, pair in enumerate(asked, 2) if pair not in lines)
        problems += [f"no score for row {line} of the list of pairs ({a} against {b})" for line, (a, b) in missing]
        if problems:
            raise MorphkitError(f"{self.file}: {first_few(problems)}")
        parse.finish()
        return [scores[pair] for pair in asked]
