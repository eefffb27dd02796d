"""Judge a sentence's citation marks as ALCE does (Gao, Yen, Yu and Chen, 2023, section 3.3)."""

from collections.abc import Callable, Sequence

from nkt_hf.documents.sources import source_name

# Sources by their numbers, which count from 1.
Numbers = frozenset[int]


def subsets(cites: Sequence[int], names: Sequence[str]) -> list[Numbers]:
    """Return the sets of sources that `judged` asks about: all the cited ones, each alone, and all but each."""
    cited = _existing(cites, names)
    found = [cited, *(frozenset([number]) for number in cited), *(cited - {number} for number in cited)]
    return list(dict.fromkeys(filter(None, found)))


def judged(cites: Sequence[int], names: Sequence[str], support: Callable[[Numbers], bool]) -> dict[str, bool]:
    """Say for each cited source, by its name, whether the citation is right.

    It is right if the cited sources together support the sentence, and this one either does so alone or is needed.

    >>> judged([1, 2, 7], ["a.txt", "b.txt"], support=lambda numbers: 2 in numbers)
    {'a.txt': False, 'b.txt': True, 'source 7': False}
    """
    cited = _existing(cites, names)

    def is_right(number: int) -> bool:
        if number not in cited or not support(cited):
            return False
        return support(frozenset([number])) or not support(cited - {number})

    return {names[number - 1] if number in cited else source_name(number): is_right(number) for number in cites}


def _existing(cites: Sequence[int], names: Sequence[str]) -> Numbers:
    return frozenset(number for number in cites if 1 <= number <= len(names))
