"""Replace a sentence's opening "It" or "The company" by the subject of the sentence before it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from nkt_hf.claims.clauses import word_class
from nkt_hf.claims.framing import capitalized
from nkt_hf.documents.sentences import PRONOUNS, refers_back

_INTRODUCTION = r"(?:In|On|At|By|After|Before|During|Since|Despite|When|While|If|As|Following|Last) [^,]{1,60}, "
_REFERENCE = re.compile(
    rf"(?P<before>{_INTRODUCTION}|)(?P<word>(?i:{'|'.join(PRONOUNS)}"
    r"|the (?:company|firm|group|organi[sz]ation|business|agency|bank|band|club|team|university|restaurant)))(?='s | )"
)
_WORD = r"[^\W\d_a-z][\w&.'’-]*"
_NAME = re.compile(rf"(?:[Tt]he )?{_WORD}(?: (?:(?:of|de|da|van|von|al|&) )?{_WORD}){{0,8}}")
_NAME_AND_NEXT_WORD = re.compile(rf"(?<=[^.?!:] )({_NAME.pattern})(?= ([a-z]+) |)")
# In "Did the quay open in Bergen?", the name is where or when, and "it" is the quay.
_NAME_OF_A_SETTING = re.compile(
    rf"\b(?:the|an?|your|our) .{{1,80}}? (?:in|on|at|by|from|to|before|after|until) {_WORD}"
)
_NAMING = re.compile(rf"It(?:'s| is| was) {_WORD}(?: {_WORD})+")  # "It's Priya Nair."
_THING = re.compile(
    r"(?:The|An?) (?P<words>(?:[\w-]+ ){1,3}?)(?=(?:is|are|was|were|has|have|had|can|will|may|[a-z]{2,}ed) )"
)
# An opening word that is followed by one of these is a verb, as in "Preheat the oven" and "Based on".
_NO_SUBJECT = re.compile(r"\S+ (?:the|an?|your|on|to|with|for|up|it|them) ")
_FUNCTION_WORDS = (
    *("article", "determiner", "be", "auxiliary", "negation", "speaker", "we", "reader", "wh", "preposition"),
    *("pointer", "conjunction", "if", "it", "there", "third person", "source"),
)
_POSSESSIVES, _PERSONS, _PLURALS = ("his", "her", "its", "their"), ("he", "she", "his", "her"), ("they", "their")


@dataclass
class Antecedents:
    """Follows the subjects of a text, sentence by sentence. Where the antecedent is in doubt, the pronoun stays.

    Attributes:
        common_words: Words that are known in lower case, and so are not names when they start a sentence.
        subject: The subject of the last sentence that did not open with a reference.
        is_name: Whether that subject is a name.
    """

    common_words: Collection[str]
    subject: str = ""
    is_name: bool = False

    def ask(self, question: str, affirmed: str) -> None:
        """Take the subject from a question that names exactly one thing, unless it asks "Is the manager Tom Reed?"."""
        names = [(name, word) for name, word in _NAME_AND_NEXT_WORD.findall(question) if name != "I"]
        if len(names) != 1 or _NAME_OF_A_SETTING.search(question) or word_class(names[0][0].lower()) == "time":
            return
        if not affirmed.endswith((f" is {names[0][0]}.", f" was {names[0][0]}.")):
            name, word = names[0]
            is_noun = name.startswith("the ") and word_class(word) in ("word", "-s")  # As in "the Kade pool".
            self.subject, self.is_name = f"{name} {word}".strip() if is_noun else name.rstrip("."), True

    def follow(self, sentence: str) -> str:
        """Return the next sentence with its opening reference replaced, or else remember its subject.

        >>> antecedents = Antecedents(common_words=())
        >>> [antecedents.follow(one) for one in ("Norvik makes ferries.", "Its yard is in Bergen.")][1]
        "Norvik's yard is in Bergen."
        """
        if sentence and not _REFERENCE.match(sentence):
            self._take_subject(sentence)
        return self.named(sentence)

    def named(self, sentence: str) -> str:
        """Return a sentence with its opening reference replaced, and remember nothing."""
        found = _REFERENCE.match(sentence)
        if found is None or _NAMING.fullmatch(sentence):
            return sentence
        word = found["word"].lower()
        if not self._agrees(word) or (word in PRONOUNS and not refers_back(sentence[found.start("word") :])):
            return sentence
        ending = "'s" if word in _POSSESSIVES else ""
        rest = sentence[found.end() :]
        if word in PRONOUNS:  # After a name, "'s" would read as a possessive.
            rest = re.sub("^'s", " has" if rest.startswith(("'s been ", "'s got ", "'s had ")) else " is", rest)
        return capitalized(found["before"] + self.subject + ending + rest)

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
        clause = capitalized(re.sub(f"^{_INTRODUCTION}", "", sentence))
        name = _NAME.match(clause)
        if name and self._is_name(name[0], clause):
            self.subject, self.is_name = re.sub("^The ", "the ", name[0]), True
        else:
            thing = _THING.match(clause)
            self.subject, self.is_name = f"the {thing['words'].strip()}" if thing else "", False

    def _is_name(self, opening: str, clause: str) -> bool:
        first, *others = opening.lower().removeprefix("the ").split()
        is_common = not others and (first in self.common_words or _NO_SUBJECT.match(clause))
        if is_common and not clause.startswith("The "):
            return False
        return word_class(first) not in _FUNCTION_WORDS and not re.search(r"['’]s?$", opening)
