"""The units and currencies that are recognized, and conversion between them.

Units are listed because pint also reads "in", "a", "point" and many other common words as units.
"""

import re
from functools import cache, lru_cache
from typing import Any

PERCENT = "%"
_CURRENCIES = {
    "USD": r"US\s?\$|\$|(?:US\s|U\.S\.\s)?dollars?",
    "EUR": r"€|[Ee]uros?",
    "GBP": r"£|pounds?\ssterling",
    "JPY": r"¥|yen",
    "INR": r"₹|Rs\.?|rupees?",
    "CAD": r"CA?\$|Canadian\sdollars?",
    "AUD": r"AU?\$|Australian\sdollars?",
    "CNY": r"yuan|RMB",
    "CHF": r"(?:Swiss\s)?francs?",
    **{code: re.escape(code[:2] + "$") for code in ("NZD", "HKD", "SGD")},
    **{code: code for code in ("SEK", "NOK", "DKK", "PLN", "BRL", "MXN", "ZAR", "KRW", "RUB")},
}
_DEGREES = r"(?:[°º]|deg(?:rees?)?)\s?"
_PREFIXES = {"k": "kilo", "M": "mega", "G": "giga", "T": "tera"}
# A small b means bits, unless the prefix is small too: "10 gb" is written for gigabytes.
_DATA = {f"{prefix}bit": f"{prefix.upper()}b|(?:{prefix}|{name})bits?" for prefix, name in _PREFIXES.items()}
_DATA |= {f"{prefix}B": f"{prefix.upper()}B|{prefix.lower()}[bB]|{name}bytes?" for prefix, name in _PREFIXES.items()}
_PER_SECOND = r"(?:/s(?:ec)?|(?<=B)ps|\s(?:per|a)\ssecond)"
# Spellings that pint does not read, or reads as something else.
_SPELLINGS = {
    **{code: f"{code}|{spellings}" for code, spellings in _CURRENCIES.items()},
    "points": r"percentage[\s-]points?|pp",
    "basis points": r"basis[\s-]points?",
    PERCENT: r"%|per\s?cent|pct",
    "cents": r"cents?|¢",
    "pence": r"pence",
    "degC": rf"{_DEGREES}C|℃|(?:{_DEGREES})?(?:[Cc]elsius|[Cc]entigrade)|C(?!-)",
    "degF": rf"{_DEGREES}F|℉|(?:{_DEGREES})?[Ff]ahrenheit|F(?!-)",
    "kph": r"kph|kmh",
    "minute": r"mins?",
    "hour": r"hrs?",
    "second": r"secs?",
    "year": r"yrs?",
    "decayear": r"decades?",  # For pint, a decade is a factor of ten.
    "century": r"centur(?:y|ies)",
    "lb": r"lbs?",
    "inch": r"inch(?:es)?",
    "floz": r"fl\.?\s?oz|fluid\sounces?",
    "ug": r"mcg|[µμ]g",
    "kg": r"kgs|Kg|KG|kilos?",
    "kcal": r"(?:kilo)?calories?",
    "tonne": r"tonnes?|metric\stons?",
    **{f"{prefix}bps": f"(?i:{prefix})bps" for prefix in _PREFIXES},
    **{f"{name}/s": f"(?:{spellings}){_PER_SECOND}" for name, spellings in _DATA.items()},
    **_DATA,
}
_LENGTH = r"(?:kilo|centi|milli|micro|nano)?met(?:er|re)s?|miles?|feet|foot|yards?|[kcmnµμ]?m|mi|ft|yd"
_KNOWN_TO_PINT = (
    rf"(?:square|sq\.?|cubic)[\s-](?:{_LENGTH})"
    rf"|(?:{_LENGTH})(?:\^?[23]|[²³]|(?:/|\sper\s|\san\s)(?:hour|second|h|s))?"
    r"|(?:kilo|mega|giga|tera|milli|micro)?(?:gram|lit(?:er|re)|watt(?:[\s-]hour)?|byte|bit|hertz|volt|joule|second)s?"
    r"|(?:minute|hour|day|week|fortnight|month|year|pound|ounce|ton|gallon|pint|cup|acre|hectare|knot)s?"
    r"|(?:tea|table)spoons?|tsp|tbsp|[km]?g|m?[lL]|[kMGT]?Wh?|[kMGTP]iB|PB|[kMG]?Hz|[km]?V|mAh?|k?J|kcal"
    r"|[hkM]Pa|psi|mph|oz|ha|ms|h|s|(?:(?<=\d)|(?<=ft\s\d\s)|(?<=ft\s\d\d\s))in"
)
CURRENCY = "|".join(_SPELLINGS[code] for code in _CURRENCIES)
UNIT = rf"(?:{'|'.join(_SPELLINGS.values())}|{_KNOWN_TO_PINT})(?![A-Za-z\d])"
_PINT_SYNTAX = {r"^sq\.? ": "square ", r"\^?([23])$": r"**\1", " (per|an) ": "/", " hour": "_hour"}
_AMBIGUOUS = {"pound": ("lb", "GBP"), "ton": ("tonne", "ton")}
_HUNDREDTHS = {"basis points": "points", "cents": "USD", "pence": "GBP"}
# Units that pint lacks. Those of one family measure alike, but do not convert.
_FAMILIES = dict.fromkeys([*_CURRENCIES, "cents", "pence"], "money")
_FAMILIES |= dict.fromkeys([PERCENT, "points", "basis points"], "share")


@lru_cache(maxsize=1024)
def unit_names(written: str) -> tuple[str, ...]:
    """Return the units that a spelling may stand for, by the names that `converted` takes."""
    written = re.sub(r"[\s-]", " ", written)
    for name, spellings in _SPELLINGS.items():
        if re.fullmatch(spellings, written):
            return (name,)
    for pattern, replacement in _PINT_SYNTAX.items():
        written = re.sub(pattern, replacement, written)
    return _AMBIGUOUS.get(written.removesuffix("s"), (written,))


@cache
def _registry() -> Any:
    from pint import UnitRegistry  # Takes over half a second, so it waits until two different units meet.

    return UnitRegistry()


@lru_cache(maxsize=4096)
def converted(number: float, unit: str, to: str) -> float | None:
    """Return a number in another unit, or None if it does not convert. A bare number takes any unit."""
    if unit == to or not unit or not to:
        return number
    if unit in _FAMILIES or to in _FAMILIES:
        return number / 100 if _HUNDREDTHS.get(unit) == to else number * 100 if _HUNDREDTHS.get(to) == unit else None
    quantity = _registry().Quantity(number, unit)
    return float(quantity.m_as(to)) if quantity.is_compatible_with(to) else None


def are_alike(unit: str, other: str) -> bool:
    """Say whether two units measure the same kind of thing, as dollars and euros do."""
    return _FAMILIES.get(unit, unit) == _FAMILIES.get(other, other) or converted(1, unit, other) is not None
