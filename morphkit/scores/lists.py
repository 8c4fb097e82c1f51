"""Files with one score per comparison: a plain list, or a long CSV that says which class each score is in."""

import io
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.scores.numbers import (
    Cells,
    Notify,
    ScoreParser,
    check_distances,
    check_spelling,
    headerless_rows,
    is_score,
    mark_value,
    read_score_text,
    scored_rows,
)
from morphkit.tables import Columns, Row, find_header, table_rows

SCORE_NAMES = ("scores", "similarity", "distance", "comparison_score", "match_score", "detector_score")
_COLUMNS = {
    "score": SCORE_NAMES,
    "label": ("class", "type"),
    "reference_subject": ("reference_subject_id", "bio_ref_subject_id", "subject_a", "subject1", "subject"),
    "probe_subject": ("probe_subject_id", "subject_b", "subject2", "partner"),
    "reference": ("reference_id", "bio_ref_template_id", "image", "file"),
    "probe": ("probe_id", "probe_template_id"),
    "system": ("recognizer", "recogniser", "frs", "detector"),
    "method": (),
}
_YES, _NO = ("1", "+1", "true", "yes"), ("0", "-1", "false", "no")
MATED = {
    **dict.fromkeys((*_YES, "mated", "genuine", "match", "same"), True),
    **dict.fromkeys((*_NO, "nonmated", "impostor", "imposter", "nonmatch", "different"), False),
}
MORPH = {
    **dict.fromkeys((*_YES, "morph", "morphed", "attack"), True),
    **dict.fromkeys((*_NO, "bonafide", "genuine", "real"), False),
}


@dataclass(frozen=True)
class ScoreList:
    scores: NDArray[np.float64]
    positive: NDArray[np.bool_] | None = None  # mated, or a morph; None if the file does not say
    subjects: NDArray[np.str_] | None = None  # scores x 2
    methods: NDArray[np.str_] | None = None

    def of_class(self, positive: bool) -> NDArray[np.float64]:
        """All the scores, if the file does not tell classes apart."""
        return self.scores if self.positive is None else self.scores[self.positive == positive]


def _columns(labels: Mapping[str, bool]) -> Columns:
    """The columns that a score file may have.

    A column named after a class is a label only if its 1 means what `labels` takes 1 for.
    """
    named = ("is_morph",) if labels is MORPH else ("mated", "genuine", "is_mated", "is_genuine")
    return {**_COLUMNS, "label": (*_COLUMNS["label"], *named)}


def _class_of(cell: str, labels: Mapping[str, bool]) -> bool | None:
    return labels.get(re.sub(r"(?<=[a-z])[\W_]+|\.0$", "", cell.lower()))


def _label(path: Path, line: int, cell: str, labels: Mapping[str, bool]) -> bool:
    if (positive := _class_of(cell, labels)) is None:
        raise MorphkitError(f"{path}, line {line}: the label '{cell}' is none of {', '.join(labels)}")
    return positive


def _are_labels(cells: Cells, labels: Mapping[str, bool]) -> bool:
    """Whether a column holds labels and not names. One mistyped label must not turn two classes into one."""
    classes = Counter(_class_of(cell, labels) for cell in cells)
    return not classes[None] or (min(classes[True], classes[False]) > 0 and classes[None] < len(cells) / 4)


def _long(path: Path, text: str, header: list[str], labels: Mapping[str, bool], failure: str | None) -> ScoreList:
    parse, scores, positive, subjects, methods = ScoreParser(path, failure), [], [], [], []
    first: Row | None = None
    lines: dict[tuple[str, ...], int] = {}
    paired = labels is MATED and {"reference_subject", "probe_subject"} <= set(header)
    keyed = {"reference", "probe"} <= set(header) or (labels is MORPH and "reference" in header)
    for row in table_rows(path, text, _columns(labels), ["score"], scored_rows(text)):
        first = first or row
        if row["system"] != first["system"]:
            raise MorphkitError(f"{path}, line {row.line}: a second system, '{row['system']}'; give each its own file")
        pair = row["reference_subject"], row["probe_subject"]
        key = (*pair, row["reference"], row["probe"], row["method"], row["label"])
        if keyed and lines.setdefault(key, row.line) != row.line:
            raise MorphkitError(f"{path}, line {row.line}: a duplicate of line {lines[key]}")
        scores.append(parse(row["score"], row.line))
        if "label" in header:
            positive.append(_label(path, row.line, row["label"], labels))
        if paired:
            if not all(pair):
                raise MorphkitError(f"{path}, line {row.line}: a subject is missing")
            if "label" not in header:
                positive.append(pair[0] == pair[1])
            elif positive[-1] != (pair[0] == pair[1]):
                raise MorphkitError(f"{path}, line {row.line}: the label '{row['label']}' contradicts the subjects")
        subjects.append(pair)
        methods.append(row["method"])
    parse.finish()
    if not (paired and "label" in header):  # labels settle who is who
        check_spelling(path, chain.from_iterable(subjects))
    known = paired or (labels is MORPH and all(pair[0] for pair in subjects))
    return ScoreList(
        np.array(scores),
        np.array(positive) if positive else None,
        np.array(subjects) if known and subjects else None,
        np.array(methods) if "method" in header else None,
    )


def _bobs_subjects(rows: list[Cells]) -> list[tuple[str, str]] | None:
    """Each row's claimed and true subject, if the rows are bob's: claimed id, (model,) true id, probe, score."""
    if not rows or len(rows[0]) not in (4, 5):
        return None
    pairs = [(cells[0], cells[-3]) for cells in rows]
    same = {claimed.casefold() for claimed, true in pairs if claimed.casefold() == true.casefold()}
    if not same:
        return None
    if not all(map(is_score, same)):
        return pairs
    # Numbers can be equal by chance, as in label, subject, subject, score. In bob's files a probe has one subject.
    labelled = all(_class_of(cells[0], MATED) == (cells[1] == cells[-2]) for cells in rows)
    owners: dict[str, str] = {}
    owned = all(owners.setdefault(cells[-2], cells[-3]) == cells[-3] for cells in rows)
    return pairs if owned and not labelled else None


def _plain(path: Path, text: str, labels: Mapping[str, bool], notify: Notify, failure: str | None) -> ScoreList:
    """The scores of a file without a header.

    A score on each line, after a label or names if any, or after bob's columns; or all scores on one line.
    """
    lines = text.strip().splitlines()[-50:]
    single = sum(is_score(line.strip(' \t;"')) for line in lines) > len(lines) / 2

    def fits(cells: Cells) -> bool:
        return is_score(cells[-1]) and (len(cells) == 1 or not single)

    rows, parse = list(headerless_rows(path, text, fits, notify)), ScoreParser(path, failure)
    if len(rows) == 1 and all(map(is_score, rows[0][1])):
        rows = [(rows[0][0], [cell]) for cell in rows[0][1]]
    for line, cells in rows:
        if len(cells) != len(rows[0][1]):
            raise MorphkitError(f"{path}, line {line}: {len(cells)} cells, but {len(rows[0][1])} on line {rows[0][0]}")
        if any(is_score(cell) and re.search(r"[.,]\d*[1-9]", cell) for cell in cells[:-1]):
            raise MorphkitError(f"{path}, line {line}: several numbers; add a header that calls one column 'score'")
    scores = np.array([parse(cells[-1], line) for line, cells in rows])
    parse.finish()
    wholes = np.floor(scores)
    if len(rows) > 4 and all("," in cells[-1] for _, cells in rows) and (np.diff(wholes) == 1).all():
        raise MorphkitError(f"{path}: could be row numbers and scores, or decimal commas; add a header")
    if labels is MATED and (pairs := _bobs_subjects([cells for _, cells in rows])):
        check_spelling(path, chain.from_iterable(pairs))
        subjects = np.array(pairs)
        return ScoreList(scores, subjects[:, 0] == subjects[:, 1], subjects)
    if rows and len(rows[0][1]) > 1 and _are_labels([cells[0] for _, cells in rows], labels):
        return ScoreList(scores, np.array([_label(path, line, cells[0], labels) for line, cells in rows]))
    return ScoreList(scores)


def _read(path: Path, labels: Mapping[str, bool], notify: Notify, failure: str | None) -> ScoreList:
    text = read_score_text(path, failure)
    if not text.strip():
        raise MorphkitError(f"{path}: holds no scores")
    with suppress(ValueError):  # the usual long list, at numpy's speed
        scores = np.loadtxt(io.BytesIO(text.encode()), comments=None, ndmin=2)
        if scores.shape[1] == 1 and not np.isinf(scores).any():
            scores[scores == mark_value(failure)] = np.nan
            return ScoreList(scores[:, 0])
    found = find_header(path, text, _columns(labels), ["score"])
    # Between spaces, the word "scores" alone is more likely a title than a header.
    if found and (sum(map(bool, found[2])) if found[0] == " " else len(found[2])) > 1:
        return _long(path, text, found[2], labels, failure)
    return _plain(path, text, labels, notify, failure)


def read_scores(
    path: Path,
    labels: Mapping[str, bool] = MATED,
    notify: Notify = lambda _: None,
    *,
    failure: str | None = None,
    distances: bool = False,
) -> ScoreList:
    """The scores in a file.

    `labels` are the words for the two classes: `MATED` or `MORPH`. `failure` is a number or word that marks a failure.
    """
    found = _read(path, labels, notify, failure)
    if distances:
        check_distances(path, found.scores)
    return found
