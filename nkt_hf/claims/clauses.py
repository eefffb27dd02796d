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
_SHORT_LEAD_IN = 7  # In words, with the colon.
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
_CONTINUATIONS = ("such", "including", "like", "especially", "particularly", "rather", "only", "not", "how")
_ABOUT_KNOWING = {"negation", "source", "information", "tell", "search", "speaker", "about", "wh"}
_ABOUT_THE_REPLY = {"source", "information", "tell", "speaker", "reader", "courtesy", "pointer"}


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


def is_worded_as(label: str, clause: str) -> bool:
    """Say whether a clause has the words of a kind of remark, which come from a nearly closed vocabulary.

    A remark has content words of its own only to name what it thanks for, introduces or cannot tell.

    >>> is_worded_as("framing", "The text also states"), is_worded_as("framing", "A deed is a document")
    (True, False)
    """
    words = _words(clause)
    classes = [word_class(word) for word in words]
    if label == FRAMING and "pointer" in classes and ":" in words:
        return True
    if label == REFUSAL and len(_ABOUT_KNOWING.intersection(classes)) > 1:
        return True
    if label == COURTESY and "courtesy" in classes:
        words = words[: classes.index("courtesy")]  # "I hope the ferry runs", but not "The ferryman hopes"
    return all(word in _vocabulary(label) or word_class(word) not in _CONTENT_CLASSES for word in words)


def is_about_the_reply(clause: str) -> bool:
    """Say whether a clause names the sources, the writer or the reader, as "the text says so" does."""
    return any(word_class(word) in _ABOUT_THE_REPLY for word in _words(clause))


def denies_or_asks(clause: str) -> bool:
    classes = [word_class(word) for word in _words(clause)]
    return "negation" in classes or classes[:1] == ["wh"]


def is_quoting(clause: str) -> bool:
    """Say whether a clause reports someone's words, and not a question or a term that the sources are asked about."""
    is_about_sources = any(word_class(word) in ("source", "information") for word in _words(clause))
    return any(mark in clause for mark in '"“”') and not is_about_sources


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


def is_continuation(clause: str) -> bool:
    """Say whether a clause starts as no sentence does. A command, such as "oil it" or "do not oil it", is a sentence.

    >>> [is_continuation(one) for one in ("such as rust", "causing rust", "is rusty", "it rusts", "parking is free")]
    [True, True, True, False, False]
    """
    first = clause.partition(" ")[0].lower()
    lacks_a_subject = word_class(first) in _VERB_CLASSES and first not in ("do", "be")
    return lacks_a_subject or first in _CONTINUATIONS or (word_class(first) == "-ing" and not has_verb(clause))


def _words(clause: str) -> list[str]:
    tokens = _TOKEN.findall(clause.lower().replace("’", "'"))
    return [word_class(token) if token.lstrip("$€£").isdecimal() else token for token in tokens]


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
def _vocabulary(label: str) -> set[str]:
    """Return the words of a label's examples, other than long lead-ins, which name topics."""
    examples = [_words(clause) for its_label, clause in _table("clauses.tsv") if its_label == label]
    return {word for words in examples if ":" not in words or len(words) <= _SHORT_LEAD_IN for word in words}


@cache
def _word_classes() -> dict[str, str]:
    return {word: name for name, words in _table("word_classes.tsv") for word in words.split()}


def _table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in files("nkt_hf.claims").joinpath(name).read_text("utf-8").splitlines()[1:]]
