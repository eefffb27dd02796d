"""Detect a text's language, with langid. A text in doubt counts as English."""

import re
from functools import cache, lru_cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

ENGLISH = "en"
# Chinese and Japanese put no space between words.
IDEOGRAPH = r"[\u3040-\u30ff\u3400-\u9fff]"
ENGLISH_ONLY = (
    "is not in English, and the default verifier reads only English. "
    "Use the model MoritzLaurer/mDeBERTa-v3-base-mnli-xnli."
)

# The fewest words, and the least odds against English, at which another language is likely, and at which it is sure.
_LIKELY, _SURE = (3, 50), (7, 1000)
_SAMPLE_CHARACTERS, _LEAST_PROSE_SHARE = 2000, 0.2
_CAPITALIZED = r"[A-ZÀ-ÞČŁŠŽ][\w'’]*"
# Code, tables, quotations, asides, lists and long names say nothing about the language of the text around them.
_NOT_PROSE = re.compile(
    r"```[\s\S]*?(?:```|\Z)|`[^`]*`|https?://\S+|^ *[|>].*|\([^()]*\)|(?<!\*)\*[^*\n]+\*(?!\*)"
    r"""|"[^"]*"|„[^„“”]*[“”]|“[^“”]*”|«[^«»]*»|(?<!\w)['‘].{1,300}?['’](?!\w)|\b(?:\w+(?: \w+)?, ){3,}"""
    rf"|\b{_CAPITALIZED}(?:[\W\d]{{1,6}}(?:[a-z]{{1,3}} ){{0,2}}{_CAPITALIZED}){{2,}}"
    rf"|\b{_CAPITALIZED}(?: (?:de|del|da|di|du|van|von) {_CAPITALIZED})+",
    re.MULTILINE,
)
_ENGLISH_WORD = re.compile(r"\b(?:[Tt]he|and|with|than|that|[Tt]his|which|from|were|not|[Ii]ts?)\b")
_SHARED_WORD, _SHARE_THOSE_WORDS = re.compile(r"\b(?:is|was|of)\b"), ("af", "de", "fy", "ga", "hu", "lb", "nl", "pl")
_WORDS_PER_ENGLISH_WORD = 40
_LATIN, _NOT_LATIN = re.compile("[A-Za-z]"), re.compile(r"[^\0-\u024f\u1e00-\u1eff]")
# "No language", and Latin, which is what the names of species look like.
_NOT_LANGUAGES = ("zxx", "la")


def language_of(text: str, bar: tuple[int, int] = _LIKELY) -> str:
    """Return the code of a text's language.

    >>> language_of("Das Werk öffnete am 3. Mai."), language_of("Wilhelm Wundt studied under Sigmund Freud.")
    ('de', 'en')
    """
    least_words, least_odds = bar
    language, words, odds = _likeliest(text[:_SAMPLE_CHARACTERS])
    return language if words >= least_words and odds >= least_odds and language not in _NOT_LANGUAGES else ENGLISH


def is_english(claim: str, evidence: str = "", bar: tuple[int, int] = _LIKELY) -> bool:
    """Say whether a claim and its evidence are English. Two short texts may show their language only together."""
    return all(language_of(text, bar) == ENGLISH for text in (claim, evidence, f"{claim}\n{evidence}".rstrip()))


def is_surely_not_english(claim: str, evidence: str = "") -> bool:
    return not is_english(claim, evidence, _SURE)


def word_count(text: str) -> int:
    """Count what stands between spaces. Two ideographs count as a word."""
    return len(re.sub(f"{IDEOGRAPH}{{2}}", " x ", text).split())


@lru_cache(maxsize=1024)
def _likeliest(text: str) -> tuple[str, int, float]:
    """Return the likeliest language, the number of words that show it, and its odds against English."""
    prose = _NOT_PROSE.sub(" ", text)
    if len(_LATIN.findall(text)) > len(_NOT_LATIN.findall(text)):
        prose = _NOT_LATIN.sub(" ", prose)  # A few words in another script would outweigh all the rest.
    words = word_count(" ".join(word for word in prose.split() if any(map(str.isalpha, word))))
    if _is_common(_ENGLISH_WORD, prose, words) or len(prose) < _LEAST_PROSE_SHARE * len(text):
        return ENGLISH, words, 1
    ranked = _identifier().rank(" ".join(prose.split()))
    language, probability = ranked[0]
    if language not in _SHARE_THOSE_WORDS and _is_common(_SHARED_WORD, prose, words):
        return ENGLISH, words, 1
    return language, words, probability / (dict(ranked)[ENGLISH] + 1e-30)


def _is_common(word: re.Pattern[str], prose: str, words: int) -> bool:
    return len(word.findall(prose)) * _WORDS_PER_ENGLISH_WORD >= words


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
