"""Write a formula as a line of text, such as `(a+b)/2` or `10⁵`. Pages hold MathML, and Office files hold OMML."""

import re
from typing import Any

from selectolax.lexbor import LexborNode

from nkt_hf.text import raised, without_superscripts

# A private-use character around each fraction, script and root. It becomes a space if needed, as in "2 1/2".
_GAP = "\ue004"
_NEEDLESS_GAP = re.compile(rf"(?<=[^\w{_GAP}]){_GAP}+|{_GAP}+(?![\w{_GAP}])")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), _GAP)
_TERM = re.compile(r"[-+−]?\w*(?:[.,]\d+)*|\W+|\([^()]*\)")
_MATHML_TOKENS = ("mi", "mn", "mo", "ms", "mtext")
# The MathML name of each OMML structure, and the children that hold its arguments.
_OMML = {
    "f": ("mfrac", "num", "den"),
    "rad": ("mroot", "e", "deg"),
    "sSub": ("msub", "e", "sub"),
    "sSup": ("msup", "e", "sup"),
    "sSubSup": ("msubsup", "e", "sub", "sup"),
    "sPre": ("mmultiscripts", "sub", "sup", "e"),
    "limLow": ("munder", "e", "lim"),
    "limUpp": ("mover", "e", "lim"),
    "func": ("mtr", "fName", "e"),
}
_OMML_LISTS = {"m": "mtable", "eqArr": "mtable", "mr": "mtr"}


def from_mathml(math: LexborNode) -> str:
    texts: dict[int, str] = {}
    for node in reversed(list(math.traverse())):  # Children come before their parent.
        parts = [texts.pop(child.mem_id, "") for child in node.iter()]
        if node.tag in _MATHML_TOKENS:
            text = node.text() if node.tag == "mtext" else node.text().strip()
        elif node.tag == "mfenced":
            text = f"{node.attrs.get('open', '(') or ''}{', '.join(parts)}{node.attrs.get('close', ')') or ''}"
        else:
            text = _structure(node.tag or "", parts)
        texts[node.mem_id] = text
    return _finished(texts[math.mem_id] or math.text())


def from_omml(equation: Any) -> str:
    """`equation` is the lxml element `oMath`."""
    return _finished(_omml(equation))


def _omml(element: Any) -> str:
    def part(child: str) -> str:
        return "".join(map(_omml, element.iterfind(f"{{*}}{child}")))

    def setting(key: str, default: str) -> str:
        found = element.find(f"{{*}}{name}Pr/{{*}}{key}")
        return default if found is None else "".join(found.values())

    name = element.tag.rpartition("}")[2]
    if name == "t":
        return element.text or ""
    if name in _OMML:
        return _structure(_OMML[name][0], list(map(part, _OMML[name][1:])))
    if name == "nary":
        return _structure("msubsup", [setting("chr", "∫"), part("sub"), part("sup")]) + part("e")
    parts = [_omml(child) for child in element if not child.tag.endswith("Pr")]
    if name == "d":
        return setting("begChr", "(") + setting("sepChr", "|").join(parts) + setting("endChr", ")")
    return "" if setting("show", "1") in ("0", "off", "false") else _structure(_OMML_LISTS.get(name, "mrow"), parts)


def _structure(name: str, parts: list[str]) -> str:
    """Write a MathML element from the texts of its children."""
    match name, parts:
        case "mspace", _:
            return " "
        case _ if not any(parts):
            return ""
        case "mfrac", [above, below]:
            text = f"{_term(above)}/{_term(below)}"
        case "msup" | "mover", [base, above]:
            text = _with_scripts(base, "", above)
        case "msub" | "munder", [base, below]:
            text = _with_scripts(base, below, "")
        case "msubsup" | "munderover", [base, below, above]:
            text = _with_scripts(base, below, above)
        case "mroot", [base, degree] if degree:
            text = f"{_term(base)}^(1/{_term(degree)})"
        case "mroot" | "msqrt", _:
            text = f"√{_term(''.join(parts))}"
        case "mtable" | "mtr" | "mlabeledtr" | "mmultiscripts", _:
            text = ("; " if name == "mtable" else " ").join(filter(None, parts))
        case _:
            return "".join(parts)
    return f"{_GAP}{text}{_GAP}"


def _with_scripts(base: str, below: str, above: str) -> str:
    """An exponent is raised if `without_superscripts` will read it as one, and follows a caret otherwise."""
    base = base.rstrip(_GAP) + (f"_{_term(below)}" if below else "")
    if not any(map(str.isalnum, above)):  # A prime, a degree sign or an accent.
        return base + above
    exponent = _term(above).replace("−", "-")
    text, short = f"{base}^{exponent}", base + raised(exponent)
    return short if without_superscripts(short) == text else text


def _term(text: str) -> str:
    text = _finished(text).strip()
    return text if _TERM.fullmatch(text) else f"({text})"


def _finished(text: str) -> str:
    return re.sub(f"{_GAP}+", " ", _NEEDLESS_GAP.sub("", text.translate(_INVISIBLE_OPERATORS)))
