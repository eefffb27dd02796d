"""The trainers read raw rows by the rules of `read_pairs`."""

import pytest
from datasets import ClassLabel, Dataset
from support.tiny import make_t5

import nkt_hf
from nkt_hf.errors import DataError

TEXTS = {"premise": ["It is red.", "It is far.", "It is blue."], "hypothesis": ["Mars is red."] * 3}
MNLI = ["entailment", "neutral", "contradiction"]


@pytest.fixture
def trainer(tokenizer, tmp_path):
    def make(rows=None):
        args = nkt_hf.WeightedTrainingArguments(tmp_path, use_cpu=True, max_steps=1)
        return nkt_hf.WeightedSeq2SeqTrainer(make_t5(tokenizer), args, train_dataset=rows, processing_class=tokenizer)

    return make


def with_class_labels():
    return Dataset.from_dict(TEXTS | {"label": [0, 1, 2]}).cast_column("label", ClassLabel(names=MNLI))


@pytest.mark.parametrize(
    "make_rows",
    [
        with_class_labels,
        lambda: Dataset.from_dict(TEXTS | {"gold_label": MNLI}),
        lambda: Dataset.from_dict(TEXTS | {"label": MNLI}).to_list(),
        lambda: with_class_labels().add_column("num_labels", [3] * 3).to_iterable_dataset(),
        lambda: Dataset.from_dict(
            {"Claim": TEXTS["hypothesis"], "Evidence": [[t] for t in TEXTS["premise"]], "Label": MNLI}
        ),
        lambda: nkt_hf.read_pairs(
            Dataset.from_dict(TEXTS | {"label": [0, 1, 2]}), labels={0: "supports", 1: "not_enough_info", 2: "refutes"}
        ),
    ],
    ids=["class labels", "names", "list", "stream", "capitals and sentences", "the way out"],
)
def test_mnlis_columns_and_labels_train_the_right_words(trainer, tokenizer, make_rows):
    rows = list(trainer(make_rows()).train_dataset)
    assert [tokenizer.decode(row["labels"]) for row in rows] == ["Yes", "It", "No"]
    assert tokenizer.decode(rows[0]["input_ids"]).startswith("three-way It is red. Based")


@pytest.mark.parametrize(
    "form", [lambda rows: rows, Dataset.to_list, Dataset.to_iterable_dataset], ids=["rows", "list", "stream"]
)
@pytest.mark.parametrize("names", [{}, {"premise": "evidence", "hypothesis": "claim"}], ids=["mnli's columns", "ours"])
def test_bare_numbers_are_refused_with_the_way_out(trainer, form, names):
    rows = Dataset.from_dict(TEXTS | {"label": [0, 1, 2], "num_labels": [3] * 3}).rename_columns(names)
    with pytest.raises(DataError, match=r"the label '0' could mean.*read_pairs\(rows, labels="):
        trainer(form(rows))


def test_unknown_columns_are_named(trainer):
    with pytest.raises(DataError, match=r"no 'claim' column among 'text', 'label'.*read_pairs"):
        trainer(Dataset.from_dict({"text": ["A."], "label": ["true"]}))


def test_rows_with_no_label_are_predicted_and_never_trained_on(trainer, caplog):
    labelled = trainer().predict(with_class_labels())
    assert labelled.label_ids.tolist() == [0, 2, 1]
    for rows in (Dataset.from_dict(TEXTS), Dataset.from_dict(TEXTS | {"label": ["neutral", "", ""]})):
        output = trainer().predict(rows)
        assert output.predictions == pytest.approx(labelled.predictions)
        assert (output.label_ids, "test_accuracy" in output.metrics) == (None, False)
        with pytest.raises(DataError, match="no label"):
            trainer(rows)
    assert "2 of the rows have no label" in caplog.text


def test_other_functions_say_how_they_read_bare_numbers(caplog):
    rows = Dataset.from_dict({"claim": ["A."], "evidence": ["B."], "label": [1]})
    assert nkt_hf.build_cv_corpus({"mine": rows})["label"] == [1]
    assert "read as 0 supports, 1 refutes" in caplog.text
