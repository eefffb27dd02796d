"""Clean text that no tokenizer or file would take."""


def without_surrogates(text: str) -> str:
    r"""Replace each lone surrogate by a question mark. JSON can hold one, as half of an emoji, and UTF-8 cannot.

    >>> without_surrogates("Cut short \ud83d")
    'Cut short ?'
    """
    return text.encode(errors="replace").decode()
