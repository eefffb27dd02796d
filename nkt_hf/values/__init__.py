"""Find the figures, dates and units of a text, and compare them as values. docs/values.md gives the rules."""

from nkt_hf.values.finding import find_values
from nkt_hf.values.matching import missing_values, rival
from nkt_hf.values.restating import restated
from nkt_hf.values.value import Value

__all__ = ["Value", "find_values", "missing_values", "restated", "rival"]
