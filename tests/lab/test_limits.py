"""Past a stated limit, a refusal in one line, within 4 GB."""

import resource
import subprocess
from pathlib import Path

import pytest

from morphkit import MorphkitError
from morphkit.datasets.base import Sample
from morphkit.pipeline.limits import check_size


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30,) * 2)

    done = subprocess.run(["morphkit", *arguments], preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_rows_and_bytes(tmp_path):
    (rows := tmp_path / "rows.csv").write_text("label,score\n" + "1,0.5\n" * 3_000_001)
    assert "limit of 3,000,000 rows" in capped("metrics", "verification", rows)
    with (huge := tmp_path / "huge.txt").open("wb") as file:
        file.truncate(5 * 10**9)
    assert "limit of 300 MB" in capped("metrics", "verification", huge)


def test_pixels(tmp_path):
    (photo := tmp_path / "huge.ppm").write_bytes(b"P6 60000 60000 255\n")
    assert "limit of 120 megapixels" in capped("compare", photo, photo)


def test_comparisons():
    with pytest.raises(MorphkitError, match="5,000 references against 5,000 probes"):
        check_size("big", [Sample(str(number // 2), "", Path()) for number in range(10_000)])
