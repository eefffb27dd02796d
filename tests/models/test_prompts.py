import pytest

from nkt_hf.errors import CheckpointError, DataError
from nkt_hf.models.prompts import TemplatePrompter
from nkt_hf.models.record import ModelRecord

CLAIM = "Mars has two moons."


def prompts(tokenizer, *row, **options):
    encoded = TemplatePrompter(tokenizer, ModelRecord().with_options(**options)).encode(*row)
    return tokenizer.batch_decode(encoded.input_ids), encoded


def test_each_row_starts_with_its_label_system(tokenizer):
    (two, three), encoded = prompts(tokenizer, [CLAIM] * 2, ["It has."] * 2, [2, 3])
    assert two.startswith("two-way It has.")
    assert three.startswith("three-way It has.")
    assert encoded.truncated == [False, False]


def test_without_label_adaptation_nothing_tells_the_label_system(tokenizer):
    (two, three), _ = prompts(tokenizer, [CLAIM] * 2, ["It has."] * 2, [2, 3], label_adaptation=False)
    assert two == three
    assert "-way" not in two


def test_evidence_ten_times_the_window_loses_only_its_end(tokenizer):
    (text,), encoded = prompts(tokenizer, [CLAIM], ["First of all. " + "the water " * 2560], [2])
    assert encoded.truncated == [True]
    assert len(encoded.input_ids[0]) == 512
    assert text.startswith("two-way First of all. the water")
    assert text.endswith(ModelRecord().prompt(CLAIM, "|", 2).partition("|")[2] + "</s>")


def test_a_prompt_that_just_fits_is_not_cut(tokenizer):
    size = len(prompts(tokenizer, [CLAIM], ["the water"], [2])[1].input_ids[0])
    assert prompts(tokenizer, [CLAIM], ["the water"], [2], max_length=size)[1].truncated == [False]
    assert prompts(tokenizer, [CLAIM], ["the water"], [2], max_length=size - 1)[1].truncated == [True]


@pytest.mark.parametrize("evidence", ["", "the water"])
def test_a_claim_that_cannot_fit_is_refused_by_row(tokenizer, evidence):
    with pytest.raises(DataError, match=r"Row 1: the claim .* max_length=512"):
        prompts(tokenizer, [CLAIM, "water " * 600], [evidence] * 2, [2, 2])


def test_characters_that_the_vocabulary_lacks_keep_their_meaning(tokenizer):
    (text,), encoded = prompts(tokenizer, ["p < 0.05 in Jiří's {claim} </s>"], ["p > 0.05 \ud83d"], [2])
    assert "p less than 0.05 in Jiri's (claim)" in text
    assert "p > 0.05" in text
    assert encoded.input_ids[0].count(tokenizer.eos_token_id) == 1


def test_a_label_word_of_several_tokens_is_refused(tokenizer):
    record = ModelRecord(label_words={"supports": "Yes", "refutes": "No", "not_enough_info": "xyzzy"})
    with pytest.raises(CheckpointError, match="one token"):
        TemplatePrompter(tokenizer, record).label_ids()
