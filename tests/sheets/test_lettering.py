"""A sheet's text in any script, as poppler draws it."""

import shutil

import numpy as np
import pikepdf
import pytest

from morphkit import MorphkitError
from morphkit.printscan.lettering import lettering
from tests.sheets.paper import render


def ink(tmp_path, line):
    if not shutil.which("pdftoppm"):
        pytest.skip("needs poppler's pdftoppm")
    try:
        commands = lettering(line, 20, 50, 560)
    except MorphkitError as error:
        pytest.skip(str(error))
    with pikepdf.new() as pdf:
        pdf.add_blank_page(page_size=(144, 24)).Contents = pdf.make_stream(
            f"0.24 0 0 -0.24 0 24 cm {commands}".encode()
        )
        pdf.save(tmp_path / "line.pdf")
    return render(tmp_path / "line.pdf", 1)[..., 0] < 128


@pytest.mark.parametrize("names", [("Принтер", "Сканеры"), ("打印机", "扫描仪"), ("طابعة", "ماسحة"), ("मुद्रक", "स्कैनर")])
def test_names_print_as_letters_and_not_as_one_stand_in(tmp_path, names):
    one, other = (ink(tmp_path, name) for name in names)
    assert one.sum() > 150 and (one != other).sum() > 100


def test_a_long_line_keeps_within_its_width(tmp_path):
    assert 560 < np.flatnonzero(ink(tmp_path, "Ж" * 100).any(0)).max() <= 581


def test_a_character_that_no_font_has_is_named():
    with pytest.raises(MorphkitError, match=r"no installed font has the character '\\U000e0fff'"):
        lettering("a\U000e0fff", 0, 0, 100)
