"""The units and currencies that are recognized, and conversion between them.

Units are listed because pint also knows "in", "a", "point" and many other common words as units.
"""

import re
from functools import cache, lru_cache
from typing import Any

PERCENT = "%"
_CURRENCIES = {
    "USD": r"US\s?\$|\$|(?:US\s|U\.S\.\s)?dollars?",
    "EUR": r"€|euros?",
    "GBP": r"£|pounds?\ssterling",
    "JPY": r"¥|yen",
    "INR": r"₹|Rs\.?|rupees?",
    "CAD": r"CA?\$|Canadian\sdollars?",
    "AUD": r"AU?\$|Australian\sdollars?",
    "CNY": r"yuan|RMB",
    "CHF": r"(?:Swiss\s)?francs?",
    **{code: code for code in ("NZD", "HKD", "SGD", "SEK", "NOK", "DKK", "PLN", "BRL", "MXN", "ZAR", "KRW", "RUB")},
}
_DEGREES = r"(?:[°º]|deg(?:rees?)?)\s?"
# Spellings that pint does not read, or reads as something else.
_SPELLINGS = {
    **{code: f"{code}|{spellings}" for code, spellings in _CURRENCIES.items()},
    "points": r"percentage[\s-]points?|pp",
    "basis points": r"basis[\s-]points?",
    PERCENT: r"%|per\s?cent|pct",
    "cents": r"cents?|¢",
    "degC": rf"{_DEGREES}C|℃|(?:{_DEGREES})?(?:[Cc]elsius|[Cc]entigrade)|C",
    "degF": rf"{_DEGREES}F|℉|(?:{_DEGREES})?[Ff]ahrenheit|F",
    "kph": r"km/h|kph|kmh",
    "minute": r"mins?",
    "hour": r"hrs?",
    "second": r"secs?",
    "year": r"yrs?",
    "lb": r"lbs?",
    "inch": r"inch(?:es)?|in\.(?=\s[a-z])",
    "floz": r"fl\.?\s?oz|fluid\sounces?",
    "ug": r"mcg|[µμ]g",
    "kg": r"kgs|Kg|KG|kilos?",
    "kB": r"KB",
    "kcal": r"(?:kilo)?calories?",
    "tonne": r"tonnes?|metric\stons?",
    **{f"{prefix}bit/s": f"{prefix}bps|{prefix}bit/s" for prefix in "kMG"},
}
_LENGTH = r"(?:kilo|centi|milli|micro|nano)?met(?:er|re)s?|miles?|feet|foot|yards?|[kcmnµμ]?m|mi|ft|yd"
_KNOWN_TO_PINT = (
    rf"(?:square|sq\.?|cubic)\s(?:{_LENGTH})|(?:{_LENGTH})(?:\^?[23]|[²³]|(?:/|\sper\s|\san\s)(?:hour|second|h|s))?"
    r"|(?:kilo|mega|giga|tera|milli|micro)?(?:gram|lit(?:er|re)|watt(?:[\s-]hour)?|byte|bit|hertz|volt|joule|second)s?"
    r"|(?:minute|hour|day|week|fortnight|month|year|decade|pound|ounce|ton|gallon|pint|cup|acre|hectare|knot)s?"
    r"|(?:tea|table)spoons?|tsp|tbsp|centur(?:y|ies)|[km]?g|m?[lL]|[kMGT]?Wh?|[kMGTP]i?B|[kMG]?Hz|[km]?V|mAh?|k?J|kcal"
    r"|[hkM]Pa|psi|mph|oz|ha|ms|h|s"
)
CURRENCY = "|".join(f"{code}|{spellings}" for code, spellings in _CURRENCIES.items())
UNIT = rf"(?:{'|'.join(_SPELLINGS.values())}|{_KNOWN_TO_PINT})(?![A-Za-z\d])"
_FRACTIONS_OF = {"basis points": ("points", 100), "cents": ("USD", 100)}


@lru_cache(maxsize=1024)
def unit_names(written: str) -> tuple[str, ...]:
    """Return the units that a spelling may stand for, by names that `converted` takes."""
    written = re.sub(r"[\s-]", " ", written)
    for name, spellings in _SPELLINGS.items():
        if re.fullmatch(spellings, written):
            return (name,)
    if written in ("pound", "pounds"):
        return "lb", "GBP"
    if written in ("ton", "tons"):
        return "tonne", "ton"
    for pattern, replacement in ((r"^sq\.? ", "square "), (r"\^?([23])$", r"**\1"), (" an ", "/"), (" hour", "_hour")):
        written = re.sub(pattern, replacement, written.replace(" per ", "/"))
    return ({"in.": "inch", "centuries": "century"}.get(written, written),)


@cache
def _registry() -> Any:
    from pint import UnitRegistry  # Takes half a second, so it waits until two different units meet.

    return UnitRegistry()


@lru_cache(maxsize=4096)
def converted(number: float, unit: str, to: str) -> float | None:
    """Return a number in another unit, or None if the two measure different things."""
    if unit == to:
        return number
    if {unit, to} & {PERCENT, "points", *_CURRENCIES, *_FRACTIONS_OF}:
        (unit, per_unit), (to, per_to) = (_FRACTIONS_OF.get(name, (name, 1)) for name in (unit, to))
        return number / per_unit * per_to if unit == to else None
    quantity = _registry().Quantity(number, unit)
    return float(quantity.m_as(to)) if quantity.is_compatible_with(to) else None
