import datetime
import math
from pathlib import Path

import evaluate
import numpy as np
import pandas as pd
import pytest

import nkt_hf
from nkt_hf.errors import DataError, OptionError

CLAIM = "The lock opened in June."
RECORDS = [{"name": "Elm Lock", "opened": datetime.date(2021, 6, 4)}, {"name": "Ash Lock", "gates": 4}]


@pytest.fixture
def metric():
    return evaluate.load(nkt_hf.metric_path("faithfulness"))


@pytest.fixture
def verifier(by_words, tiny_folder):
    return nkt_hf.Verifier.from_pretrained(tiny_folder)


def test_empty_sources_support_nothing_and_abort_nothing(metric, verifier):
    metric.add(prediction=CLAIM, sources=[])
    metric.add(prediction=CLAIM, reference="")
    found = metric.compute(predictions=[CLAIM] * 2, references=[[" ", None], CLAIM], model=verifier)
    assert (found["faithfulness"], found["scores"], found["no_claim"]) == (0.25, [0, 0, 0, 1], 0)


def test_the_threshold_decides_what_counts(metric, verifier):
    def score(**options):
        return metric.compute(predictions=[CLAIM], references=[CLAIM], model=verifier, **options)["faithfulness"]

    assert (score(threshold=0.9), score(threshold=0.99), score()) == (1, 0, 1)


def test_answers_with_no_claim_are_counted_and_earn_nothing(metric, verifier, caplog):
    found = metric.compute(predictions=[CLAIM, "", None, "Why?"], references=["Rain fell."] * 4, model=verifier)
    assert (found["faithfulness"], found["supported"], found["no_claim"]) == (0, 0, 3)
    assert "3 of 4 answers make no claim" in caplog.text
    assert math.isnan(metric.compute(predictions=[""], references=[CLAIM], model=verifier)["faithfulness"])


def test_the_library_gets_the_same_sources_and_options(metric, verifier, monkeypatch):
    results, check_texts = [], verifier.check_texts

    def noting(*arguments, **options):
        assert options["model_only"]
        results.extend(check_texts(*arguments, **options))
        return results

    monkeypatch.setattr(verifier, "check_texts", noting)
    sources = [RECORDS[0], RECORDS, [CLAIM, RECORDS], ("Rain fell.", CLAIM)]
    texts = ["Elm Lock opened on 2021-06-04."] * len(sources)
    column = pd.Series([*sources[:-1], np.array(sources[-1], dtype=object)])
    metric.compute(predictions=texts, references=column, model=verifier, model_only=True)
    assert results == check_texts(texts, sources, model_only=True)
    assert "2021-06-04" in results[0].sentences[0].evidence


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"references": [CLAIM, Path("lock.txt")]}, "Pass the file's text"),
        ({"references": [CLAIM, [CLAIM, 7]]}, "not int"),
        ({"references": [CLAIM, {datetime.date(2021, 6, 4): "opened"}]}, "keys must be"),
        ({"predictions": [CLAIM, 7]}, "the answer must be a text"),
        ({"questions": [None, ["Why?"]]}, "the question must be a text"),
    ],
)
def test_a_wrong_type_is_refused_when_it_is_added(metric, row, message):
    with pytest.raises(DataError, match=f"Row 1: .*{message}"):
        metric.add_batch(**{"predictions": [CLAIM] * 2, "references": [CLAIM] * 2} | row)


def test_an_option_for_loading_is_not_ignored(metric, verifier):
    with pytest.raises(OptionError, match="precision"):
        metric.compute(predictions=[CLAIM], references=[CLAIM], model=verifier, precision="int8")
