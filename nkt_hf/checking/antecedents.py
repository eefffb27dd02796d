"""Name what a sentence's opening "It" or "The company" stands for, going by the subjects of the sentences before it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from nkt_hf.documents.sentences import PRONOUNS, refers_back

_PRONOUN = re.compile(
    rf"(?P<before>(?:[^,]{{1,60}}, )??)\b(?P<word>{'|'.join(PRONOUNS)}"
    r"|the (?:company|firm|group|organi[sz]ation|business|agency|bank|band|club|team|university|restaurant))"
    r"(?='s | )",
    re.IGNORECASE,
)
_WORD = r"[^\W\d_a-z][\w&.'’-]*"
_NAME = re.compile(rf"(?:[Tt]he )?{_WORD}(?: (?:(?:of|de|da|van|von|al|&) )?{_WORD})*")
_INTRODUCTION = re.compile(r"(?:In|On|At|By|After|Before|During|Since|Despite|When|While|If|As|Following|Last) [^,]*, ")
_THING = re.compile(
    r"(?:The|An?) (?P<words>(?:[\w-]+ ){1,3}?)(?=(?:is|are|was|were|has|have|had|can|will|may|[a-z]{2,}ed) )"
)
# An opening word that is followed by one of these is a verb, as in "Preheat the oven" and "Based on".
_NO_SUBJECT = re.compile(r"\S+ (?:the|an?|your|on|to|with|for|up|it|them) ")
_NO_NAME = re.compile(
    "an?|the|this|that|these|those|there|here|some|many|most|all|both|each|no|yes|one|other|another|such|however"
    f"|{'|'.join(PRONOUNS)}|we|you|your|i|if|when|while|what|who|which|how|why|where|to|for|with|in|on|at"
    "|by|as|after|before|and|but|or|so|is|are|was|were|do|does|did|can"
)
_POSSESSIVES, _PERSONS, _PLURALS = ("his", "her", "its", "their"), ("he", "she", "his", "her"), ("they", "their")


@dataclass
class Antecedents:
    """Follows a text sentence by sentence. Where it is in doubt, it leaves the pronoun.

    Attributes:
        common_words: Words that are known in lower case. One of them is no name for starting a sentence.
        subject: The subject of the last sentence that had its own.
        is_name: Whether that is a name.
    """

    common_words: Collection[str]
    subject: str = ""
    is_name: bool = False

    def ask(self, question: str) -> None:
        """An answer's "It" is what the question names, if it names one thing."""
        names = _NAME.findall(question.partition(" ")[2])
        if len(names) == 1:
            self.subject, self.is_name = names[0], True

    def resolved(self, sentence: str) -> str:
        """Return the next sentence with its opening reference named.

        >>> antecedents = Antecedents(common_words=())
        >>> [antecedents.resolved(one) for one in ("Norvik makes ferries.", "Its yard is in Bergen.")][1]
        "Norvik's yard is in Bergen."
        """
        found = _PRONOUN.match(sentence)
        if found is None or (found["before"] and not _INTRODUCTION.fullmatch(found["before"])):
            self._take_subject(sentence)
            return sentence
        word, rest = found["word"].lower(), sentence[found.end() :]
        if not self._agrees(word) or (word == "it" and not refers_back(found["word"] + rest)):
            return sentence
        named = found["before"] + self.subject + ("'s" if word in _POSSESSIVES else "") + rest
        return named[0].upper() + named[1:]

    def _agrees(self, word: str) -> bool:
        if not self.subject:
            return False
        if word in _PERSONS:
            return self.is_name and not self.subject.startswith("the ")
        if word.startswith("the "):
            return self.is_name
        is_plural = self.subject.endswith("s") and not self.subject.endswith("ss")
        return is_plural if word in _PLURALS else self.is_name or not is_plural

    def _take_subject(self, sentence: str) -> None:
        introduction = _INTRODUCTION.match(sentence)
        clause = sentence[introduction.end() :] if introduction else sentence
        clause = clause[:1].upper() + clause[1:]
        self.subject, self.is_name = "", False
        name = _NAME.match(clause)
        words = name[0].lower().removeprefix("the ").split() if name else []
        is_common = len(words) == 1 and (words[0] in self.common_words or _NO_SUBJECT.match(clause))
        is_common = is_common and not clause.startswith("The ")
        if name and not _NO_NAME.fullmatch(words[0]) and not is_common and not re.search(r"['’]s?$", name[0]):
            self.subject, self.is_name = re.sub("^The ", "the ", name[0]), True
        elif thing := _THING.match(clause):
            self.subject = f"the {thing['words'].strip()}"
