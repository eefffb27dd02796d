import json
import shutil
from itertools import count, islice

import numpy as np
import pytest
import torch
from datasets import Dataset
from safetensors.torch import load_file, save_file
from support.marking import save_marking
from support.tiny import make_bart, with_lora
from transformers import AutoModelForSeq2SeqLM, pipeline

import nkt_hf
from nkt_hf import Verifier
from nkt_hf.errors import CheckpointError, DataError, OptionError
from nkt_hf.inference import reader as reader_module
from nkt_hf.models.record import RECORD_NAME, ModelRecord
from nkt_hf.models.seq2seq import t5 as t5_module


@pytest.fixture
def verifier(tiny_folder):
    return Verifier.from_pretrained(tiny_folder, device="cpu")


@pytest.fixture
def rows(starter):
    return starter["validation"][:24]


def supports(verifier, rows):
    verdicts = verifier.predict(rows["claim"], rows["evidence"], rows["num_labels"])
    return np.array([verdict.probabilities["supports"] for verdict in verdicts])


@pytest.mark.parametrize("bart", [False, True], ids=["t5", "bart"])
def test_probabilities_are_the_softmax_over_each_rows_own_label_words(verifier, tokenizer, rows, bart, monkeypatch):
    monkeypatch.setattr(reader_module, "_ROWS_AT_ONCE", 7)
    verifier = Verifier(make_bart(tokenizer).eval(), tokenizer) if bart else verifier
    model, words = verifier.model, tokenizer.convert_tokens_to_ids(["▁Yes", "▁No", "▁It"])
    verdicts = verifier.predict(rows["claim"], rows["evidence"], rows["num_labels"])
    for verdict, *row in zip(verdicts, rows["claim"], rows["evidence"], rows["num_labels"], strict=True):
        inputs = tokenizer(ModelRecord().prompt(*row), return_tensors="pt")
        logits = model(**inputs, decoder_input_ids=torch.tensor([[model.config.decoder_start_token_id]])).logits
        assert list(verdict.probabilities.values()) == pytest.approx(
            logits[0, 0, words[: row[2]]].softmax(-1).tolist(), abs=1e-5
        )
        assert verdict.label == max(verdict.probabilities, key=verdict.probabilities.get)


def test_a_two_way_row_is_never_not_enough_info():
    logits = np.array([0.0, 1.0, 50.0])
    assert nkt_hf.Verdict.from_logits(logits, 3, False, 1.0).label == "not_enough_info"
    verdict = nkt_hf.Verdict.from_logits(logits, 2, False, 1.0)
    assert (verdict.label, list(verdict.probabilities)) == ("refutes", ["supports", "refutes"])


def test_strings_are_one_pair_and_sentences_are_joined(verifier):
    (verdict,) = verifier.predict("ab", "It is. It was.")
    assert [verdict] == verifier.predict(["ab"], [["It is.", "It was."]])
    assert verifier.predict([], []) == []


def test_long_evidence_is_reported_as_cut(verifier):
    assert [v.truncated for v in verifier.predict(["a", "b"], ["the water " * 2560, "the water"])] == [True, False]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((["a", "b"], ["c"]), DataError, "2 claims and 1 values of evidence"),
        ((["a", None], ["c", "d"]), DataError, "Row 1: .* must be text"),
        ((["a", "b"], ["c", float("nan")]), DataError, "Row 1: .* must be text"),
        ((["a"], ["c"], 4), OptionError, "2 .two-way. or 3"),
    ],
)
def test_bad_arguments_are_named(verifier, arguments, error, message):
    with pytest.raises(error, match=message):
        verifier.predict(*arguments)


def test_a_stream_is_read_only_a_chunk_ahead(verifier, monkeypatch):
    monkeypatch.setattr(reader_module, "_ROWS_AT_ONCE", 10)
    numbers = count()
    assert len(list(islice(verifier.stream((f"claim {n}", "", 2) for n in numbers), 15))) == 15
    assert next(numbers) == 20


def test_a_stream_takes_a_dataset(verifier, starter, rows):
    streamed = list(verifier.stream(starter["validation"].select(range(24))))
    assert streamed == verifier.predict(rows["claim"], rows["evidence"], rows["num_labels"])


def test_a_batch_that_does_not_fit_is_halved(verifier, rows, monkeypatch):
    expected, sizes, real = supports(verifier, rows), [], t5_module.first_logits

    def small_memory(t5, packed, words):
        sizes.append(len(packed.row_slots))
        if sizes[-1] > 6:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return real(t5, packed, words)

    monkeypatch.setattr(t5_module, "first_logits", small_memory)
    np.testing.assert_allclose(supports(Verifier(verifier.model, verifier.tokenizer), rows), expected, atol=1e-5)
    assert sizes[1] == sizes[0] // 2


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_lower_precision_stays_near_fp32(verifier, tiny_folder, rows, precision):
    lower = Verifier.from_pretrained(tiny_folder, device="cpu", precision=precision)
    assert 1e-6 < np.abs(supports(lower, rows) - supports(verifier, rows)).max() < 0.05


@pytest.fixture
def adapter(tiny_folder, tokenizer, tmp_path):
    model = with_lora(AutoModelForSeq2SeqLM.from_pretrained(tiny_folder))
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    record = ModelRecord(temperature=2.0).with_options(label_adaptation=False)
    record.save(tmp_path)
    return tmp_path, Verifier(model, tokenizer, record)


def test_a_reloaded_adapter_scores_as_the_trained_one(adapter, verifier, rows):
    folder, trained = adapter
    found = supports(Verifier.from_pretrained(folder, device="cpu"), rows)
    np.testing.assert_allclose(found, supports(trained, rows), atol=1e-5)
    assert np.abs(found - supports(verifier, rows)).max() > 1e-3


@pytest.mark.parametrize("batch_size", [1, 5])
@pytest.mark.parametrize("is_adapter", [False, True], ids=["full", "adapter"])
def test_the_pipeline_gives_the_verifiers_verdicts(adapter, verifier, tiny_folder, rows, is_adapter, batch_size):
    folder, verifier = adapter if is_adapter else (tiny_folder, verifier)
    nkt_hf.register_pipeline()
    check = pipeline("fact-verification", model=str(folder), device="cpu")
    inputs = [dict(zip(rows, values, strict=True)) for values in zip(*rows.values(), strict=True)]
    found = check(inputs, batch_size=batch_size)
    np.testing.assert_allclose([f["probabilities"]["supports"] for f in found], supports(verifier, rows), atol=1e-5)
    dataset = Dataset.from_dict(rows)
    assert (
        check(dataset, batch_size=batch_size)
        == list(check(dataset.to_iterable_dataset(), batch_size=batch_size))
        == found
    )
    assert len(check({"claim": "a", "evidence": "b"}, num_labels=2)["probabilities"]) == 2
    with pytest.raises(DataError, match="must be a dict"):
        check(["a claim", "its evidence"])


def test_the_pipeline_gives_spans_and_reads_a_generator_a_batch_at_a_time(berts, starter, tmp_path):
    folder, rows = save_marking(berts.nli, tmp_path), starter["validation"].to_list()[:5]
    expected = [[span.text for span in one.spans] for one in Verifier.from_pretrained(folder).stream(rows)]
    nkt_hf.register_pipeline()
    check, unread = pipeline("fact-verification", model=folder), iter(rows[1:])
    streamed = check((row for row in unread), batch_size=3)
    found = [check(rows[0]), *islice(streamed, 3)]
    assert list(unread) == rows[4:]
    assert list(found[0]) == ["label", "probabilities", "truncated", "spans"]
    for row, one, words in zip(rows, found, expected, strict=False):
        assert [row["claim"][span["start"] : span["end"]] for span in one["spans"]] == words != []


def _drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.final_layer_norm.weight"]
    save_file(weights, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / RECORD_NAME).write_text(json.dumps({"format_version": 99})), "version 99.*Upgrade"),
        (lambda folder: (folder / RECORD_NAME).write_text("{"), "is damaged"),
        (lambda folder: ModelRecord.for_task("evidence_learning").save(folder), "trained for evidence_learning"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "Cannot load"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "lacks its tokenizer"),
        (_drop_a_weight, "lacks 1 of its weights"),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_a_checkpoint_that_cannot_be_used_is_explained(tiny_folder, tmp_path, damage, message):
    folder = shutil.copytree(tiny_folder, tmp_path / "copy")
    damage(folder)
    with pytest.raises(CheckpointError, match=message):
        Verifier.from_pretrained(folder)


def test_a_record_of_format_1_opens_whole(tiny_folder, tmp_path):
    stored = {
        "task": "claim_verification",
        "templates": {"two-way": "2 {claim} {evidence} ?", "three-way": "3 {claim} {evidence} ?"},
        "label_words": {"supports": "No", "refutes": "Yes", "not_enough_info": "the"},
        "max_length": 99,
        "temperature": 1.5,
        "datasets": [{"name": "mine", "rows": 3, "caveats": []}],
    }
    folder = shutil.copytree(tiny_folder, tmp_path / "copy")
    (folder / "nkt_config.json").write_text(json.dumps({"format_version": 1, **stored}))
    record = Verifier.from_pretrained(folder).record
    assert {name: getattr(record, name) for name in stored} == stored


def test_a_stream_holds_few_rows_of_long_evidence(tiny_folder):
    taken = []
    rows = (taken.append(number) or ("A claim.", "word " * 2**18, 3) for number in range(100))
    next(Verifier.from_pretrained(tiny_folder).stream(rows))
    assert len(taken) == 7
