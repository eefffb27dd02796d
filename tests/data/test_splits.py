import pandas as pd
import pytest

import nkt_hf
from nkt_hf.data.splits import hold_out, without_claims_of
from nkt_hf.data.statistics import overlap


def table(claims):
    return nkt_hf.read_pairs(pd.DataFrame({"claim": claims, "evidence": "Some text.", "label": "supports"}))


@pytest.mark.parametrize("seed", range(3))
def test_a_claim_in_another_case_or_punctuation_is_held_out_with_its_twin(seed):
    rows = table([form.format(number) for number in range(20) for form in ("Quay {} is open.", '"quay  {} is OPEN"')])
    kept, held = hold_out(rows, 0.5, seed)
    assert len(held) == 20
    assert overlap(kept, {"held": held})["held"]["claim"] == 0


def test_training_rows_lose_an_evaluated_claim_however_it_is_typed():
    rows = table(["The quay is open.", "The quay is not open.", "the quay is open"])
    assert without_claims_of(rows, table(["\u201cThe quay is open\u201d"]))["claim"] == ["The quay is not open."]
