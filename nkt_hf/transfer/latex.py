"""Write a table as LaTeX that pdfLaTeX compiles, with the packages booktabs and graphicx."""

import re
from collections.abc import Collection

import pandas as pd

_COMMANDS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"},
    **{"†": r"$^\dagger$", "‡": r"$^\ddagger$", "§": r"$^\S$"},
    # At the start of a row, `\\` would take these as its own argument.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
}
_MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
_TABLE = r"""\begin{table*}[t]
\centering
\caption{%(caption)s}
\label{%(label)s}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{%(columns)s}
\toprule
%(rows)s
\bottomrule
\end{tabular}}
\end{table*}
"""


def escaped(text: object) -> str:
    return _MINUS.sub("$-$", " ".join(str(text).split()).translate(str.maketrans(_COMMANDS)))


def latex_table(
    table: pd.DataFrame, caption: str, label: str, bold: Collection[tuple[str, str]], rules_above: Collection[str]
) -> str:
    """Return a table of text, which shrinks to the page's width. `bold` holds (row, column) pairs."""
    lines = [_row(["", *map(escaped, table.columns)]), r"\midrule"]
    for name, row in table.iterrows():
        if name in rules_above and lines[-1] != r"\midrule":
            lines.append(r"\midrule")
        cells = [rf"\textbf{{{escaped(text)}}}" if (name, at) in bold else escaped(text) for at, text in row.items()]
        lines.append(_row([escaped(name), *cells]))
    columns = "l" + "r" * len(table.columns)
    return _TABLE % {"caption": escaped(caption), "label": label, "columns": columns, "rows": "\n".join(lines)}


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
