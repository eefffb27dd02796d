"""Offsets of words: how they are picked, joined and moved to a rewording. The random input is seeded."""

from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nkt_hf.spans import NOWHERE, Span, joined, likely_spans, realigned

WORDS = st.lists(st.sampled_from(["the", "Quay", "été", "1,200.5", "isn't", "m2", "-", "."]), min_size=1, max_size=9)
TEXTS = st.text("ab1 .,*'\n", max_size=20)
RANGES = st.lists(st.tuples(st.integers(-2, 25), st.integers(-2, 25)), max_size=4)


def laid_out(words, gap=" "):
    starts = accumulate((len(word + gap) for word in words), initial=0)
    return gap.join(words), [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]


def covered(spans, text):
    return {at for span in spans for at in range(span.start, span.end) if text[at].isalnum()}


@given(WORDS, st.sampled_from([" ", "\n  "]))
def test_any_part_of_a_word_finds_the_whole_word_under_other_spacing_and_case(words, gap):
    (old, old_places), (new, new_places) = laid_out(words), laid_out([word.upper() for word in words], gap)
    assert realigned(old_places, old, new) == new_places
    assert realigned([(end - 1, end) for _, end in old_places], old, new) == new_places


@given(st.lists(st.sampled_from("abcdefgh"), min_size=1, unique=True), st.sets(st.sampled_from("abcdefgh")))
def test_a_word_that_is_left_out_is_nowhere_and_the_others_are_found(words, dropped):
    kept = [word for word in words if word not in dropped]
    (old, old_places), (new, new_places) = laid_out(words), laid_out(kept)
    place_of = dict(zip(kept, new_places, strict=True))
    assert realigned(old_places, old, new) == [place_of.get(word, NOWHERE) for word in words]


@given(RANGES, TEXTS, TEXTS)
def test_any_range_ends_up_within_the_new_text_or_nowhere(ranges, old, new):
    found = realigned(ranges, old, new)
    assert len(found) == len(ranges)
    assert all(place == NOWHERE or 0 <= place[0] < place[1] <= len(new) for place in found)


@given(TEXTS, RANGES)
def test_joining_keeps_the_letters_and_leaves_a_word_between_spans(text, ranges):
    spans = [Span(start, end, text[start:end], end / 25) for start, end in ranges if 0 <= start < end <= len(text)]
    found = joined(spans, text)
    assert covered(found, text) == covered(spans, text)
    assert all(any(map(str.isalnum, text[one.end : other.start])) for one, other in pairwise(found))
    for span in found:
        assert span.text == text[span.start : span.end]
        assert span.probability == max(one.probability for one in spans if span.start <= one.start < span.end)
    assert joined(found, text) == joined(reversed(spans), text) == found


@given(WORDS, st.lists(st.floats(0, 1), min_size=9, max_size=9))
def test_the_likely_words_are_marked_and_always_the_likeliest(words, chances):
    claim, places = laid_out(words)
    chance_of = {place: chance for place, chance, word in zip(places, chances, words, strict=False) if word not in "-."}
    found = covered(likely_spans(claim, places, chances[: len(words)]), claim)
    highest = max(chance_of.values(), default=1)
    for (start, _), chance in chance_of.items():
        assert (start in found) == (chance >= 0.5 or chance >= 0.7 * highest)


@pytest.mark.parametrize(("claim", "tokens"), [("?", [(0, 1), NOWHERE]), ("", [NOWHERE, NOWHERE])])
def test_punctuation_and_the_separator_are_never_marked(claim, tokens):
    assert likely_spans(claim, tokens, [1.0, 1.0]) == []
