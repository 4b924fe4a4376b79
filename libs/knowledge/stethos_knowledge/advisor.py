"""From a reported fault or a question to ranked causes, checks and actions."""

import copy
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Self

from stethos_common.advice import Advice
from stethos_common.errors import BadInput, TooLarge
from stethos_common.symptoms import Symptom
from stethos_common.vocabulary import UNNAMED_FAULTS, Fault, Severity
from stethos_knowledge.experience import Confirmed, Experience, confidences
from stethos_knowledge.graph import Graph, slug, words_of
from stethos_knowledge.machines import Machines, plain_words
from stethos_knowledge.ontology import URGENCIES, Method
from stethos_knowledge.starter import starter_graph
from stethos_knowledge.walk import UNEXPLAINED_WEIGHT, CandidateCause, Walk

if TYPE_CHECKING:
    from stethos_knowledge.reasoner import Reasoner

DEFAULT_LIMIT = 7
MAX_QUESTION_LENGTH = 1000
# Records reorder the causes that fit a question, and must not lift one that hardly does.
PLAUSIBLE_SHARE = 0.2
# These say little of what is wrong, so their symptoms bring in causes of their own.
VAGUE_FAULTS = UNNAMED_FAULTS | {Fault.OVER_LIMIT}
# Behind a vague fault, a cause whose symptoms are not recorded comes after those that explain the evidence.
UNDESCRIBED_WEIGHT = 0.4
LOCK_OUT = "Lock out first."
NO_ACTION = "No action is recorded for this cause: follow the maker's manual."
# However harmless the cause, a machine in this state cannot wait longer.
LEAST_URGENCY: dict[Severity | None, str] = {Severity.MAJOR: "within days", Severity.CRITICAL: "now"}
# Words of a model's class that say nothing about which fault it is.
_BLAND_WORDS = frozenset(
    {
        "fault",
        "faulty",
        "failure",
        "defect",
        "damage",
        "error",
        "alarm",
        "abnormal",
        "class",
        "state",
        "type",
        "level",
    }
)
# A class such as "high" or "hot" is too short to be taken for one of these.
_SYMPTOM_SIGNALS = set(map(slug, Symptom)) - set(map(slug, Fault))


class Advisor:
    def __init__(self, graph: Graph, network: bytes | None = None, method: Method = "similarity") -> None:
        """`method` infers the faults of phenomena that have no known ones."""
        self.graph = graph
        self.machines = Machines(graph)
        self._network, self._method = network, method
        self._walk = Walk(graph, self.machines)
        self._experience = Experience((), self.machines.kind_key)
        self._by_signal: dict[str, list[str]] = defaultdict(list)
        for phenomenon in graph.of_class("phenomenon"):
            for signal in graph.objects(phenomenon, "signal"):
                self._by_signal[slug(signal)].append(phenomenon)
        self._original = self

    def with_experience(self, confirmed: Iterable[Confirmed]) -> Self:
        """An advisor that ranks by these maintenance records, and shares this one's indexes."""
        advisor = copy.copy(self)
        advisor._experience = Experience(confirmed, self.machines.kind_key)
        return advisor

    @cached_property
    def reasoner(self) -> "Reasoner":
        from stethos_knowledge.reasoner import Reasoner  # Its word lists are slow to load, and seldom needed.

        if self is not self._original:
            return self._original.reasoner
        return Reasoner(self.graph, self.machines, self._network)

    def advise(
        self,
        fault: str,
        *,
        kind: str = "machine",
        part: str | None = None,
        severity: Severity | None = None,
        evidence: str = "",
        symptoms: Sequence[str] = (),
        shaft: str | None = None,
        limit: int = DEFAULT_LIMIT,
    ) -> tuple[Advice, ...]:
        """Causes of a built-in fault or a model's class, most likely first.

        `symptoms` are the signals of further phenomena that were observed. The name of the `shaft`, such as
        "pump", may say what equipment the fault is in.
        """
        part = part or ""
        relevance = self.machines.of_asset(kind, f"{part} {shaft or ''}")
        observed = [self._by_signal.get(slug(symptom), []) for symptom in dict.fromkeys(symptoms)]
        evidence = " ".join([evidence, *symptoms])
        candidates = self._by_path(self._by_signal.get(slug(fault), []), relevance, part, evidence)
        is_vague = fault in VAGUE_FAULTS
        if is_vague:
            # Without the evidence, since its cues count below, in how well each cause fits.
            candidates |= self._by_path([each for group in observed for each in group], relevance, part, None)
        if not candidates:
            found = self._for_unmapped(fault, relevance, part, evidence)
            candidates = {
                cause: CandidateCause(score, tuple(dict.fromkeys((fault, *through))), "inferred")
                for cause, (score, through, _) in found.items()
            }
        counts = dict(self._experience.counts(self.machines.kind_key(kind)).get(fault, {}))
        # A symptom that none of the causes gives cannot tell them apart.
        fits = [self._walk.explaining(group, evidence) for group in observed]
        if fits := [fit for fit in fits if not fit.keys().isdisjoint(candidates)]:
            candidates = {
                cause: found._replace(score=found.score * self._fit(cause, fits, is_vague))
                for cause, found in candidates.items()
            }
            if is_vague:
                # An unbalance behind one anomaly says nothing of the next, if that is a rise at 8 kHz.
                counts = {cause: count for cause, count in counts.items() if self._may_give(cause, fits)}
        return self._ranked(candidates, counts, limit, severity)

    def ask(
        self,
        question: str,
        *,
        kind: str | None = None,
        part: str | None = None,
        method: Method | None = None,
        limit: int = DEFAULT_LIMIT,
    ) -> tuple[Advice, ...]:
        """Causes of a symptom in a technician's words; empty when there is no match."""
        if not question.strip():
            raise BadInput('the question is empty: describe the symptom, such as "pump is noisy"')
        if len(question) > MAX_QUESTION_LENGTH:
            raise TooLarge(f"the question is longer than {MAX_QUESTION_LENGTH} characters: shorten it")
        equipment = self.machines.named_in(kind or "")
        respond = self.reasoner.infer if method else self.reasoner.answer
        candidates = respond(question, equipment, part or "", method or self._method)
        kind_key = self.machines.kind_key(kind) if kind else next(iter(self.machines.named_in(question)), "")
        return self._ranked(candidates, self._records_for_question(kind_key, candidates), limit, None)

    def cause_name(self, fault: str) -> str:
        """Empty for a cause that neither the graph nor the records hold."""
        record = self._experience.causes.get(fault)
        return self.graph.value(fault, "name", record.cause if record else "")

    def cause_text(self, fault: str) -> str:
        *firsts, last = [*map(self.graph.name, self.graph.objects(fault, "caused_by"))] or [""]
        causes = "; ".join([*(each.removesuffix(".") for each in firsts), last])
        return f"{self.cause_name(fault)}: {causes}" if causes else self.cause_name(fault)

    def faults_shown_by(self, cause: str) -> dict[str, float]:
        """The built-in faults that a cause bears out, each with the weight of its link."""
        if self.graph.value(cause, "imitation") == "yes":
            return {}
        shown = self.graph.phenomena_of(cause)
        links = {
            fault.value: max(
                (shown.get(each, 0.0) for each in self._by_signal.get(slug(fault), ())), default=0.0
            )
            for fault in Fault
        }
        return {fault: link for fault, link in links.items() if link}

    def identify_cause(self, text: str, kind: str) -> str:
        """The fault that a record means by its identifier or wording; for a cause new to the graph, a key."""
        graph, wanted = self.graph, slug(text)
        if graph.value(text, "class") == "fault" or text in self._experience.causes:
            return text
        relevance = self.machines.of_asset(kind, "")
        matches = {
            fault: max((relevance.get(owner, 0.0) for owner in self.machines.owners(fault)), default=1.0)
            for fault in graph.of_class("fault")
            for name in (
                *graph.names(fault),
                self.cause_text(fault),
                *map(graph.name, graph.objects(fault, "caused_by")),
            )
            if slug(name) == wanted
        }
        return max(matches, key=matches.__getitem__, default=f"found.{wanted}")

    def _fit(self, cause: str, fits: list[dict[str, float]], is_vague: bool) -> float:
        """How well a cause explains all the symptoms. `fits` holds, for each, the causes that give it."""
        if self._walk.has_symptoms(cause):
            return math.prod(fit.get(cause, UNEXPLAINED_WEIGHT) for fit in fits)
        return UNDESCRIBED_WEIGHT if is_vague else 1.0

    def _may_give(self, cause: str, fits: list[dict[str, float]]) -> bool:
        return any(cause in fit for fit in fits) or not self._walk.has_symptoms(cause)

    def _records_for_question(self, kind_key: str, candidates: dict[str, CandidateCause]) -> dict[str, int]:
        """A question names no fault, so the records count of each fault that its best answer can give."""
        if not candidates:
            return {}
        first = max(candidates, key=lambda cause: candidates[cause].score)
        shown = self.graph.phenomena_of(first)
        counts: Counter[str] = Counter()
        for fault, found in self._experience.counts(kind_key).items():
            if fault in VAGUE_FAULTS or not shown.keys().isdisjoint(self._by_signal.get(slug(fault), ())):
                counts += found
        least = PLAUSIBLE_SHARE * candidates[first].score
        return {
            cause: counts[cause]
            for cause, each in candidates.items()
            if counts[cause] and each.score >= least
        }

    def _by_path(
        self, phenomena: list[str], relevance: dict[str, float], part: str, evidence: str | None
    ) -> dict[str, CandidateCause]:
        """Looks at this machine's own faults, and further afield only if none of them fits."""
        linked = [phenomenon for phenomenon in phenomena if self._walk.has_faults(phenomenon)]
        for weights in (relevance, self.machines.relevance([]), self.machines.any_equipment):
            if candidates := self._walk.candidates(linked, weights, part, evidence):
                return candidates
        inferred: dict[str, CandidateCause] = {}
        for phenomenon in phenomena:
            inferred |= self.reasoner.explain(phenomenon, relevance, self._method)
        return inferred

    def _for_unmapped(
        self, label: str, relevance: dict[str, float], part: str, evidence: str
    ) -> dict[str, CandidateCause]:
        """A model's class that no phenomenon names: go by its words, or else treat it as an anomaly."""
        words = plain_words(label) - _BLAND_WORDS
        alike = [
            phenomenon
            for signal, phenomena in self._by_signal.items()
            if signal not in _SYMPTOM_SIGNALS
            if words and (named := plain_words(signal)) and (words <= named or named <= words)
            for phenomenon in phenomena
        ]
        candidates = self._by_path(alike, relevance, part, evidence)
        if not candidates and words:
            question = " ".join(word for word in words_of(label) if word not in _BLAND_WORDS)
            answers = self.reasoner.answer(question, list(relevance)[:1], part, self._method)
            candidates = {
                fault: candidate
                for fault, candidate in answers.items()
                if candidate.basis == "known" and not relevance.keys().isdisjoint(self.machines.owners(fault))
            }
        return candidates or self._by_path(self._by_signal.get(Fault.ANOMALY, []), relevance, part, label)

    def _ranked(
        self,
        candidates: dict[str, CandidateCause],
        counts: dict[str, int],
        limit: int,
        severity: Severity | None,
    ) -> tuple[Advice, ...]:
        shares = confidences(candidates, counts)
        from_records = CandidateCause(0.0, ("Found in earlier maintenance",))
        return tuple(
            self._advice(
                cause, candidates.get(cause, from_records), shares[cause], counts.get(cause, 0), severity
            )
            for cause in heapq.nlargest(limit, shares, key=shares.__getitem__)
        )

    def _advice(
        self,
        fault: str,
        candidate: CandidateCause,
        confidence: float,
        confirmed: int,
        severity: Severity | None,
    ) -> Advice:
        graph = self.graph
        methods = graph.objects(fault, "fixed_by")
        record = self._experience.causes.get(fault)
        name = self.cause_name(fault)
        actions = list(map(graph.name, methods))
        if not actions and record and record.action:
            actions = [record.action]
        # Work is done locked out unless its method says that it need not be.
        lock_out = not methods or any(graph.value(method, "lock_out") != "no" for method in methods)
        urgencies = graph.value(fault, "urgency", URGENCIES[0]), LEAST_URGENCY.get(severity, URGENCIES[0])
        causes = tuple(map(graph.name, graph.objects(fault, "caused_by")))
        *firsts, last = actions or [NO_ACTION]
        return Advice(
            cause=self.cause_text(fault),
            action=" ".join([LOCK_OUT] * lock_out + [*map(_as_sentence, firsts), last]),
            confidence=round(confidence, 3),
            path=(*candidate.through, name, *causes, *actions),
            check=graph.value(fault, "check") or None,
            urgency=max(urgencies, key=URGENCIES.index),
            lock_out=lock_out,
            basis=candidate.basis,
            cause_id=fault,
            part=graph.name(graph.value(fault, "occurs_in")) or None,
            fault=name,
            confirmed=confirmed,
            causes=causes,
            actions=tuple(actions),
        )


def _as_sentence(text: str) -> str:
    """People leave the full stop off a name, and the next one would run into it."""
    return text if text.endswith((".", "!", "?", "。")) else f"{text}."


def answer_view(question: str, advice: tuple[Advice, ...]) -> dict[str, Any]:
    """An answer as the command and the API give it."""
    return {"question": question, "advice": advice, "message": None if advice else "no match"}


@cache
def starter_advisor() -> Advisor:
    return Advisor(starter_graph())
