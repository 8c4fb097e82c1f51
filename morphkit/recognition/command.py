"""Any program as a recogniser. It is run without a shell."""

import csv
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import ClassVar, Self

from pydantic import ConfigDict, Field, model_validator

from morphkit.assets import Requirement
from morphkit.errors import MorphkitError
from morphkit.recognition.matcher import FilePair
from morphkit.settings import Settings

_PLACEHOLDER = re.compile(r"\{(pairs|scores|a|b)\}")
_START_S, _PAIR_S = 60, 1  # the default time limit of one run, and what each of its pairs adds
_SHOWN_CHARACTERS = 300
_running: set[int] = set()  # the process groups of all programs that have not ended


class ProgramError(MorphkitError):
    """A program failed. `scored` has the scores of the pairs that it finished before that."""

    def __init__(self, message: str, scored: Sequence[float] = ()) -> None:
        super().__init__(message)
        self.scored = scored


def _kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def stop_programs() -> None:
    """Kill every program that is still running, with whatever it started."""
    for group in list(_running):
        _kill(group)


def _names_a_file(word: str) -> bool:
    """Whether an argument names a file, or a folder under inputs/. Unlike `Path`, `os.path` takes any text."""
    return os.path.isfile(word) or (word.startswith("inputs/") and os.path.isdir(word))  # noqa: PTH112, PTH113


class Command(Settings):
    """A program that scores a list of pairs (`{pairs}` and `{scores}` in `run`), or one pair (`{a}` and `{b}`)."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    uses_torch: ClassVar[bool] = False

    run: tuple[str, ...] = Field(min_length=1)
    higher_is_match: bool
    files: tuple[str, ...] = ()  # more files and folders that its scores depend on
    chunk: int = Field(1000, ge=1, le=1_000_000)  # the most pairs in one list
    workers: int | None = Field(None, ge=1)
    timeout: float | None = Field(None, gt=0)  # seconds for one run
    failure_codes: tuple[int, ...] = ()  # exit codes that mean 'no score for this pair', when it runs once a pair

    @model_validator(mode="before")
    @classmethod
    def _run_is_a_list(cls, values: object) -> object:
        if isinstance(values, dict) and "run" in values:
            words = values["run"]
            if not isinstance(words, list | tuple) or any(isinstance(word, dict) for word in words):
                raise ValueError(
                    '`run` must be a list with its placeholders in quotes: [program, "{pairs}", "{scores}"]'
                )
        return values

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self._placeholders not in ({"pairs", "scores"}, {"a", "b"}):
            raise ValueError('`run` needs either "{pairs}" and "{scores}", or "{a}" and "{b}"')
        return self

    @property
    def _placeholders(self) -> set[str]:
        return set(_PLACEHOLDER.findall(" ".join(self.run)))

    @property
    def takes_lists(self) -> bool:
        return "pairs" in self._placeholders

    def program_files(self) -> list[Path]:
        """The program, and each file or folder that its arguments or `files` name."""
        arguments = (re.sub(r"^-[\w-]+=", "", word) for word in self.run[1:])
        named = [word for word in arguments if _names_a_file(word)]
        return [Path(word) for word in (shutil.which(self.run[0]) or self.run[0], *named, *self.files)]

    def requirements(self) -> list[Requirement]:
        return [
            Requirement(f"the program {self.run[0]}", bool(shutil.which(self.run[0])), "its vendor", "the vendor's")
        ]

    def problem(self) -> str | None:
        """Why the program cannot be started, if it cannot."""
        if missing := next((name for name in self.files if not Path(name).exists()), None):
            return f"{missing} is missing"
        if shutil.which(program := self.run[0]):
            return None
        return (
            f"{program} is not executable; run chmod +x on it"
            if Path(program).is_file()
            else f"the program {program} is missing"
        )

    def _failed(self, what: str, output: str) -> ProgramError:
        last = " ".join(output.split())[-_SHOWN_CHARACTERS:]
        return ProgramError(f"{self.run[0]} {what}; " + (f"its last output: {last}" if last else "it printed nothing"))

    def _execute(self, values: dict[str, Path], pairs: int) -> tuple[int, str, str]:
        """Run the program once. Returns its exit code, what it printed, and that together with its errors."""
        words = [_PLACEHOLDER.sub(lambda match: str(values[match[1]]), word) for word in self.run]
        limit = self.timeout or _START_S + _PAIR_S * pairs
        with TemporaryFile("w+", errors="replace") as out, TemporaryFile("w+", errors="replace") as errors:
            try:
                process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, process_group=0)
            except OSError as error:
                raise ProgramError(self.problem() or f"{self.run[0]} cannot be started ({error.strerror})") from None
            _running.add(process.pid)
            try:
                code = process.wait(limit)
            except subprocess.TimeoutExpired:
                code = None
            finally:
                if process.poll() is None:
                    _kill(process.pid)
                    process.wait()
                _running.discard(process.pid)
            out.seek(0), errors.seek(0)
            output = f"{(printed := out.read())} {errors.read()}"
        if code is None:
            raise self._failed(f"was stopped at its time limit of {limit:g} s (set `timeout` to allow longer)", output)
        return code, printed, output

    def _numbers(self, text: str, count: int, code: int, output: str) -> list[float]:
        if code:
            raise self._failed(f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}", output)
        scores = []
        for number, line in enumerate(text.strip().splitlines(), 1):
            try:
                scores.append(float(line))
            except ValueError:
                raise self._failed(f"gave {line.strip()[:60]!r} as line {number}, not a score or NaN", output) from None
        if len(scores) != count:
            raise self._failed(f"gave {len(scores):,} scores for {count:,} pairs", output)
        return scores

    def _compare_list(self, pairs: Sequence[FilePair]) -> list[float]:
        with TemporaryDirectory(prefix="morphkit-") as folder:
            files = {"pairs": Path(folder, "pairs.csv"), "scores": Path(folder, "scores.txt")}
            with files["pairs"].open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream, lineterminator="\n").writerows([("enrolled", "probe"), *pairs])
            files["scores"].touch()
            code, _, output = self._execute(files, len(pairs))
            text = files["scores"].read_text(encoding="utf-8-sig", errors="replace") if files["scores"].exists() else ""
        return self._numbers(text, len(pairs), code, output)

    def compare(self, pairs: Sequence[FilePair]) -> list[float]:
        if self.takes_lists:
            return self._compare_list(pairs)
        scores: list[float] = []
        for a, b in pairs:
            try:
                code, printed, output = self._execute({"a": a, "b": b}, 1)
                scores += [float("nan")] if code in self.failure_codes else self._numbers(printed, 1, code, output)
            except ProgramError as error:
                raise ProgramError(f"on {a.name} and {b.name}, {error}", scores) from None
        return scores
