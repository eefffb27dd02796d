"""The one path from a claim to its verdict: select passages, ask the model, apply the guards."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from nkt_hf.checking.deciding import UNKNOWN, Reading, decide, is_plain_support
from nkt_hf.checking.guards import GUARDS
from nkt_hf.checking.questions import Case, Question, brief_questions, full_questions, prose
from nkt_hf.documents.languages import ENGLISH_ONLY, is_english, is_surely_not_english
from nkt_hf.inference.reader import Row
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.models.backbone import Prompter
from nkt_hf.retrieval.long_evidence import Selector, fitting
from nkt_hf.retrieval.selection import CHARACTERS_READ, SourceIndex, select, strong_matches

_ROWS_REMEMBERED = 2048


@dataclass(frozen=True)
class Judge:
    """Gives claims their verdicts, in shared batches.

    The model reads a claim's selected passages together. It also reads each strong match alone, because only then can
    passages be seen to disagree. Most true claims are spared that: a brief reading of a few passages supports them.

    A judge remembers the model's latest answers, so in a draft that is checked again only the changed sentences are
    scored. Make a new judge after a change to the model.

    Attributes:
        ask: Returns the model's verdict for each row.
        prompter: Says what fits the model's window.
        selector: Finds the passages that may bear on a claim.
        english_only: Whether the model reads only English.
        is_calibrated: Whether its probabilities can be trusted to tell plain support.
    """

    ask: Callable[[list[Row]], list[Verdict]]
    prompter: Prompter
    selector: Selector
    english_only: bool = False
    is_calibrated: bool = False
    _remembered: dict[Row, Verdict] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __call__(self, cases: Sequence[Case]) -> list[Verdict]:
        return list(map(self._decided, cases, self.read(cases)))

    def _decided(self, case: Case, readings: list[Reading]) -> Verdict:
        """The guards read values as English writes them, and would take the German 1.500 for one and a half."""
        text = prose(readings[0].passages) if readings else ""
        is_guarded = not case.model_only and (self.english_only or is_english(case.claim, text))
        verdict = decide(case.claim, readings, GUARDS if is_guarded else ())
        if self.english_only and is_surely_not_english(case.claim, text):
            return replace(verdict, label=UNKNOWN, reason=f"The claim or its source {ENGLISH_ONLY}")
        return verdict

    def read(self, cases: Sequence[Case]) -> list[list[Reading]]:
        """Return each claim's readings. The first is that of all its selected passages, or a brief one of support."""
        questions = list(map(self._questions, cases, self._shortlists(cases)))
        brief = self._readings([brief_questions(own) if self.is_calibrated else [] for own in questions])
        settled = [is_plain_support(case.claim, own, case.threshold) for case, own in zip(cases, brief, strict=True)]
        full = self._readings([[] if is_settled else own for own, is_settled in zip(questions, settled, strict=True)])
        return [in_full or in_brief for in_full, in_brief in zip(full, brief, strict=True)]

    def _readings(self, questions: list[list[Question]]) -> list[list[Reading]]:
        answers = self._answers([row for own in questions for question in own for row in question.rows])
        return [[question.reading(answers) for question in own] for own in questions]

    def _answers(self, rows: list[Row]) -> dict[Row, Verdict]:
        answers = {row: self._remembered.pop(row) for row in rows if row in self._remembered}
        new = [row for row in dict.fromkeys(rows) if row not in answers]
        answers |= zip(new, self.ask(new), strict=True)
        self._remembered.update(answers)
        for oldest in list(self._remembered)[:-_ROWS_REMEMBERED]:
            del self._remembered[oldest]
        return answers

    def evidence(self, cases: Sequence[Case]) -> list[str]:
        """Return each claim's selected passages, as the one text that the model would read. The model is not asked."""
        selections = map(self._selected, cases, self._shortlists(cases))
        return [one.evidence if one.places else "" for one in map(Question, cases, selections)]

    def _shortlists(self, cases: Sequence[Case]) -> list[dict[int, float]]:
        """Search each source once, for all its claims."""
        claims_of: dict[SourceIndex, list[str]] = defaultdict(list)
        for case in cases:
            claims_of[case.sources].append(case.claim)
        found = {sources: iter(self.selector.shortlists(claims, sources)) for sources, claims in claims_of.items()}
        return [next(found[case.sources]) for case in cases]

    def _selected(self, case: Case, shortlist: dict[int, float]) -> list[int]:
        claim, sources = case.claim, case.sources
        return fitting(self.prompter, claim, sources, select(claim, sources, shortlist, CHARACTERS_READ))

    def _questions(self, case: Case, shortlist: dict[int, float]) -> list[Question]:
        if not shortlist:
            return []
        matches = strong_matches(case.claim, case.sources, shortlist)
        return full_questions(case, self._selected(case, shortlist), matches)
