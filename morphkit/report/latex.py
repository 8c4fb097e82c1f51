"""Tables as LaTeX, for the booktabs package."""

from morphkit.report.blocks import Number, Table

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
        "\N{EN DASH}": "--",
        "\N{MINUS SIGN}": "$-$",
    }
)


def _cell(cell: str | Number) -> str:
    if isinstance(cell, str):
        return cell.translate(_ESCAPES)
    return _cell(cell.text) + (rf" {{\scriptsize ({_cell(cell.detail)})}}" if cell.detail else "")


def latex_table(table: Table, caption: str) -> str:
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    header, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in (table.header, *table.rows))
    lines = [r"\begin{table*}", r"\centering", rf"\caption{{{_cell(f'{caption}. {table.note}'.strip())}}}"]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table*}", ""])
