import pytest

import nkt_hf
from nkt_hf.job.code_identity import training_code

SCRIPT = """
import nkt_hf
SETTINGS = {"gamma": 2}

def focal(loss, floor=0.5):
    return loss ** SETTINGS["gamma"] + floor

class Base(nkt_hf.WeightedTrainer):
    share = 0.25

class Mine(Base):
    def compute_loss(self, *args):
        return sum(focal(loss) for loss in super().compute_loss(*args))
"""


def code_of(script):
    exec(script, names := {"__name__": "script"})
    return training_code(names["Mine"])


@pytest.mark.parametrize(
    ("old", "new"), [(": 2", ": 3"), ("+ floor", "- floor"), ("0.5", "0.6"), ("0.25", "1"), ("sum", "max")]
)
def test_an_edit_to_anything_that_the_trainer_uses_changes_the_hash(old, new):
    assert code_of(SCRIPT.replace(old, new)) != code_of(SCRIPT)


def test_comments_other_code_and_the_stock_trainers_do_not():
    assert code_of(f"# A note.\nSEEDS = [0, 1]\n{SCRIPT}") == code_of(SCRIPT)
    assert training_code(nkt_hf.WeightedSeq2SeqTrainer) is None
