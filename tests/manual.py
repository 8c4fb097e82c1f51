"""Reading the manual, for the tests that hold it to its word."""

import re

from tests.support import ROOT

EXAMPLES = {"compare-methods", "vendor", "test-a-detector"}

_BLOCK = re.compile(r"(?:as\s`(?P<file>[^`\s]+)`:\n\n)?^```(?P<language>\w+)\n(?P<text>.*?)^```", re.M | re.S)


def script_of(page):
    """A shell script that types a page's `console` blocks, and saves each block that follows "... as `FILE`:"."""
    steps = []
    for block in _BLOCK.finditer(page.read_text(encoding="utf-8")):
        if block["file"]:
            steps.append(f"cat > {block['file']} <<'END'\n{block['text']}END\n")
        elif block["language"] == "console":
            steps.append(block["text"])
    return "".join(steps)


def documented_columns():
    """The columns of each file, by its path as docs/outputs.md writes it.

    There, a paragraph that starts with paths in bold is followed by a table whose first cells name the columns.
    """
    text = (ROOT / "docs/outputs.md").read_text(encoding="utf-8")
    found = {}
    for paragraph, table in re.findall(r"^(\*\*`.*\n(?:.+\n)*)\n((?:\|.*\n)+)", text, re.M):
        columns = [name for row in table.splitlines() for name in re.findall(r"`([^`]+)`", row.split("|")[1])]
        found |= dict.fromkeys(re.findall(r"\*\*`([^`]+)`\*\*", paragraph), columns)
    return found


def header_of(file):
    return file.read_text(encoding="utf-8").partition("\n")[0].split(",")
