"""What must never change a verdict. The model is a tiny random one, so any change in what it reads shows."""

import random
import textwrap

import pytest

from nkt_hf import PassageIndex, Verdict, Verifier
from nkt_hf.labels import LABELS

SEEDS = range(6)
PLACES = ("Ashby", "Corran", "Dunmore", "Elwick", "Farrow")
FACTS = (
    "The {place} mill employs {number} people.",
    "The council of {place} named as its chair Ada Moss.",
    "A ticket to {place} costs ${number}.",
    "There is no evidence that Tom Reed paid {number} euros to {place}.",
    "The {place} bridge opened in 19{number}. It is {number} metres long.",
)


def fact(rng):
    return rng.choice(FACTS).format(place=rng.choice(PLACES), number=rng.randrange(10, 100))


def case(seed):
    """Return a text and its sources. Some of its sentences are in them."""
    rng = random.Random(seed)
    sources = [[fact(rng) for _ in range(rng.randrange(1, 12))] for _ in range(3)]
    text = " ".join([rng.choice(rng.choice(sources)), fact(rng), rng.choice(rng.choice(sources))])
    return text, [" ".join(facts) for facts in sources]


def outcome(verdicts):
    """Return a flat list, which `pytest.approx` can compare."""
    return [part for one in verdicts for part in (one.label, one.evidence, one.reason, *one.probabilities.values())]


@pytest.fixture(scope="module")
def verifier(berts):
    return Verifier.from_pretrained(berts.nli)


@pytest.fixture(params=["random model", "by words"])
def checked(request, verifier):
    """The random model shows any change in the evidence, and the other gives all three labels."""
    if request.param == "by words":
        request.getfixturevalue("by_words")
    return lambda *arguments, **options: outcome(verifier.check_text(*arguments, **options).claims)


@pytest.mark.parametrize("model_only", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_passages_give_the_same_verdict_by_every_route(verifier, checked, tmp_path, seed, model_only):
    text, sources = case(seed)
    paths = [tmp_path / f"{number}.txt" for number in range(len(sources))]
    for path, source in zip(paths, sources, strict=True):
        path.write_text(source)
    result = verifier.check_text(text, sources, model_only=model_only)
    expected = pytest.approx(outcome(result.claims), abs=1e-5)
    assert checked(text, paths, model_only=model_only) == expected
    assert checked(text, documents=tmp_path, encoder=None, model_only=model_only) == expected
    assert checked(text, documents=PassageIndex.from_texts(sources, None), model_only=model_only) == expected
    assert outcome(verifier.check_texts([text], [sources], model_only=model_only)[0].claims) == expected
    claims = [one.claim for one in result.claims]
    assert outcome(verifier.check(claims, tmp_path, encoder=None, model_only=model_only)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_order_repeats_and_line_breaks_change_no_verdict(checked, seed):
    text, sources = case(seed)
    expected = pytest.approx(checked(text, sources), abs=1e-5)
    assert checked(text, sources[::-1]) == expected
    assert checked(text, [sources[1], *sources, sources[0]]) == expected
    width = random.Random(seed).randrange(25, 80)
    assert checked(textwrap.fill(text, width), [textwrap.fill(source, width) for source in sources]) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_figure_that_the_sources_lack_is_never_supported(verifier, monkeypatch, seed):
    always = Verdict("supports", dict(zip(LABELS, (1.0, 0.0, 0.0), strict=True)), False)
    monkeypatch.setattr(verifier, "_ask", lambda rows: [always] * len(rows))
    rng = random.Random(seed)
    forms = ("employs {} people", "grew by {} million", "shut after {} days", "lost {}%", "owes ${}", "weighs {} kg")
    for form in forms:
        true, false = (f"The Ashby mill {form.format(number)}." for number in rng.sample(range(100, 999, 7), 2))
        sources = [*case(seed)[1], true]
        assert [verifier.check_text(claim, sources).label for claim in (true, false)] == ["supports", "not_enough_info"]
