"""Classify a clause with a logistic regression over n-grams, which is fitted at first use.

`clauses.tsv` has the model-written examples. There, a heading starts with `# ` and a lead-in ends with a colon.
`word_classes.tsv` groups words, so that one example stands for many.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

# A topic, such as "Refund policy" or "Paris", asserts nothing by itself. Framing is "However" or "The text says".
CLAIM, COURTESY, FRAMING, REFUSAL, TOPIC = _LABELS = ("claim", "courtesy", "framing", "refusal", "topic")
REMARKS = (COURTESY, FRAMING, REFUSAL)

_CLAIM_THRESHOLD = 0.4  # Below a half, because it is safer to check a clause than to skip it.
_TOKEN = re.compile(r"[$€£]?\d+|\w+(?=n't)|n't|'?\w+|^#|:$")
_SHAPES = {
    "year": r"(?:1\d|20)\d\d",
    "price": r"[$€£]\d[\d.,]*",
    "number": r"\d[\d.,]*",
    "past": r"\w{2,}ed",
    "-ing": r"\w{3,}ing",
}
_VERB_CLASSES = ("be", "auxiliary", "modal", "past", "verb-s")
_CONTENT_CLASSES = ("word", "-s", "past", "-ing", "verb", "verb-s", "adjective", "price", "time")


@lru_cache(maxsize=4096)
def classify(clause: str, remark_threshold: float) -> str:
    """Return a clause's label. It is a remark only if the three kinds of remark together reach the threshold.

    >>> [classify(one, 0.65) for one in ("Have a splendid trip", "Feel free to swim in the lake", "# Room rates")]
    ['courtesy', 'claim', 'topic']
    """
    words, weights, seen = _words(clause), _weights(), _remark_words()
    features = _features(words, [word for word in words if not seen[word]])
    odds = np.exp(np.sum([weights[feature] for feature in features if feature in weights], axis=0))
    probabilities = dict(zip(_LABELS, odds / odds.sum(), strict=True))
    if probabilities[CLAIM] >= _CLAIM_THRESHOLD:
        return CLAIM
    is_remark = sum(probabilities[label] for label in REMARKS) >= remark_threshold
    # A clause with no known word, as in another language, is never a remark.
    return max(REMARKS, key=probabilities.__getitem__) if is_remark and any(seen[word] for word in words) else TOPIC


@lru_cache(maxsize=4096)
def word_class(word: str) -> str:
    """Return the class of a lower-case word. A word that is not listed is classed by its shape.

    >>> word_class("excerpts"), word_class("heated"), word_class("quay")
    ('source', 'past', 'word')
    """
    classes = _word_classes()
    if word in classes:
        return classes[word]
    if word.endswith("s") and len(word) > 3:
        singular = classes.get(word[:-1], "-s")
        return "verb-s" if singular == "verb" else singular
    return next((name for name, pattern in _SHAPES.items() if re.fullmatch(pattern, word)), "word")


def has_verb(clause: str) -> bool:
    """Say whether a known verb follows the first word. "Did" does not count, since "Norvik did." cannot stand alone."""
    return any(word_class(word) in _VERB_CLASSES for word in re.findall(r"(?<= )[a-z]+\b(?<!did)", clause))


def _words(clause: str) -> list[str]:
    tokens = _TOKEN.findall(clause.lower().replace("’", "'"))
    return [word_class(token) if token[-1].isdecimal() else token for token in tokens]


def _features(words: list[str], unseen: list[str]) -> list[str]:
    """Return the n-grams of the words and of their classes. `unseen` are the words that no example of a remark has."""
    classes = [word_class(word).upper() for word in words]
    form = "heading" if "#" in words else "lead-in" if ":" in words else "prose"
    new_words = min(sum(word_class(word) in _CONTENT_CLASSES for word in unseen), 4)
    features = [*_ngrams(words, 2), *_ngrams(classes, 3), f"{form} of {min(len(words), 8)} words"]
    features += [f"{form} with over {count} new words" for count in range(new_words)]
    features += [f"{name} in {context}" for name in classes for context in (form, "new" if new_words else "known")]
    return list(dict.fromkeys(features))


def _ngrams(tokens: list[str], longest: int) -> Iterator[str]:
    tokens = ["<", *tokens, ">"]
    for size in range(1, longest + 1):
        yield from (" ".join(tokens[at : at + size]) for at in range(len(tokens) - size + 1))


@cache
def _weights() -> dict[str, np.ndarray]:
    """Fit the model, and return each feature's weight for each label. The feature `<` serves as the intercept."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    seen, labels, rows = _remark_words(), [], []
    for label, clause in _table("clauses.tsv"):
        words, own_count = _words(clause), int(label in REMARKS)  # An example does not make its own words seen.
        rows.append(_features(words, [word for word in words if seen[word] <= own_count]))
        labels.append(label)
    vectorizer = CountVectorizer(analyzer=list)
    model = LogisticRegression(fit_intercept=False).fit(vectorizer.fit_transform(rows), labels)
    return dict(zip(vectorizer.get_feature_names_out(), model.coef_.T, strict=True))


@cache
def _remark_words() -> Counter[str]:
    return Counter(word for label, clause in _table("clauses.tsv") if label in REMARKS for word in set(_words(clause)))


@cache
def _word_classes() -> dict[str, str]:
    return {word: name for name, words in _table("word_classes.tsv") for word in words.split()}


def _table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in files("nkt_hf.claims").joinpath(name).read_text("utf-8").splitlines()[1:]]
