"""From findings in single windows to conditions that deserve an alarm: one for each lasting problem."""

import statistics
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from stethos_alarms import clearing
from stethos_alarms.families import UNNAMED, cause, family
from stethos_common.alarms import Condition
from stethos_common.assessments import Assessment, Finding, Resend
from stethos_common.checks import JOINT_CHECKS
from stethos_common.clock import DAY_US, MINUTE_US
from stethos_common.stages import AssetState
from stethos_common.vocabulary import UNNAMED_FAULTS, Fault, Severity, State, worst


class OnDelay(NamedTuple):
    needed: int
    among: int


# A physical finding this sure needs no second window.
CLEAR_CONFIDENCE = 0.8
# A shorter snapshot holds too few turns to be sure of, and one knock fills it.
SHORTEST_CLEAR_US = 400_000
# Anything else must show in this many of the last so many windows.
ON_DELAY = OnDelay(3, among=5)
UNNAMED_ON_DELAY = OnDelay(5, among=6)
# One disturbance cannot fill snapshots this far apart, and each is dear: a strong change needs only a few.
SPARSE_US = MINUTE_US
STRONG_ON_DELAY = OnDelay(3, among=3)
# A failing part shakes others, so a second kind of fault must outlast that to be a problem of its own.
SECOND_PROBLEM_ON_DELAY = OnDelay(15, among=20)
MEMORY_WINDOWS = 20
# A route's readings are weeks apart, so a second problem needs fewer, and one quiet reading counts for more.
# A point may have two spectra at each visit, of which only one shows the second problem.
SELDOM_SECOND_ON_DELAY, SELDOM_QUIET_WINDOWS = OnDelay(3, among=5), 2.5
# Quiet windows that end a condition. Each return multiplies it, so a marginal fault cannot chatter.
OFF_DELAY = 5
OFF_DELAY_GROWTH = 6
LONGEST_OFF_DELAY = 1000
REGIMES_KEPT = 8
TRUSTED_KEPT = 32
# After this many windows and this long with no evidence either way, the alarm says why.
UNCHECKED_WINDOWS, UNCHECKED_US = 20, DAY_US
# What a channel showed waits this long for its next window.
CHANNEL_AWAITED_US, SELDOM_CHANNEL_AWAITED_US = 7 * DAY_US, 200 * DAY_US
# A rival name must lead by this many windows to take over.
RENAME_LEAD = 2
# A fault of another family takes a problem over when it shows more than this many times as often.
TAKEOVER_RATIO = 2
# A fault that comes back after a pause must then stay away for this many times as long.
PAUSES_TO_END = 3
# What a return added to the off-delay fades by this much with each window.
OFF_DELAY_FADE = 1 / OFF_DELAY_GROWTH**2


class _WindowTraits(NamedTuple):
    """What decides how much one window counts."""

    assessment: Assessment
    brief: bool = False
    sparse: bool = False
    trusted: Collection[str] = ()
    """The baselines that the machine had while it was sound."""

    @classmethod
    def of(cls, assessment: Assessment, before_us: int | None, trusted: Collection[str]) -> Self:
        brief = 0 < assessment.end_us - assessment.time_us < SHORTEST_CLEAR_US and not assessment.is_seldom
        sparse = before_us is not None and abs(assessment.time_us - before_us) >= SPARSE_US
        return cls(assessment, brief, sparse, trusted)

    @property
    def time_us(self) -> int:
        """Never past its receipt, so that a clock that is ahead does not outrank later data."""
        assessment = self.assessment
        return min(assessment.time_us, assessment.received_us or assessment.time_us)

    def is_sure_of(self, finding: Finding) -> bool:
        return finding.confidence >= CLEAR_CONFIDENCE and not self.brief

    def shows_clearly(self, finding: Finding) -> bool:
        """A route's change from its baseline is sure only once a second reading has borne it out."""
        is_physical = finding.basis == "rule" or (finding.basis == "baseline" and self.assessment.is_seldom)
        return is_physical and finding.fault != Fault.SENSOR_FAULT and self.is_sure_of(finding)


class _Problem(Struct, frozen=True, array_like=True):
    condition: Condition
    regimes: tuple[str | None, ...]
    """Those in which it has shown while they had no baseline."""
    off_delay: float
    quiet: float = 0.0
    """Windows since it last showed."""
    baselines: tuple[str, ...] = ()
    """Those under which it has shown."""
    unit: str | None = None
    shown_us: int = 0
    blind: int = 0
    """Windows of a running machine in a row that could not tell whether it has gone."""
    failing_us: dict[str, int] = {}
    """By channel, when its check last failed, unless it has passed since. A finding names only one."""

    def with_outcomes(self, window: _WindowTraits) -> "_Problem":
        assessment, failing_us = window.assessment, dict(self.failing_us)
        for channel, failed_us in self.failing_us.items():
            is_newer = not assessment.late or (assessment.time_us > failed_us and not assessment.resend)
            if is_newer and self.weight(replace(self.condition, channel=channel), window):
                del failing_us[channel]
        for channel in clearing.failed_channels(self.condition, assessment):
            failing_us[channel] = max(window.time_us, failing_us.get(channel, 0))
        return replace(self, failing_us=failing_us)

    def on_a_failing_channel(self) -> "_Problem":
        """One channel has recovered, but another has not been heard since it failed too."""
        channel, failed_us = min(self.failing_us.items())
        condition = replace(self.condition, channel=channel, members=())
        return replace(self, condition=condition, quiet=0.0, shown_us=failed_us)

    def seen(self, window: _WindowTraits) -> "_Problem":
        assessment, regimes, baselines = window.assessment, self.regimes, self.baselines
        if assessment.baseline is None:
            regimes = tuple(dict.fromkeys((assessment.regime, *regimes)))[:REGIMES_KEPT]
        else:
            baselines = tuple(dict.fromkeys((assessment.baseline, *baselines)))[:REGIMES_KEPT]
        return _Problem(
            replace(self.condition, unchecked=None),
            regimes,
            min(max(self.off_delay, PAUSES_TO_END * self.quiet), LONGEST_OFF_DELAY),
            baselines=baselines,
            unit=clearing.limit_unit(self.condition, assessment) or self.unit,
            shown_us=max(window.time_us, self.shown_us) if assessment.late else window.time_us,
            failing_us=self.failing_us,
        )

    def missed(self, window: _WindowTraits) -> "_Problem":
        """It ends only when each fault that it stands for has been looked for."""
        assessment, condition = window.assessment, self.condition
        if assessment.late and (assessment.resend or assessment.time_us <= self.shown_us):
            return self
        own = [each for each in condition.members or () if each.problem == condition.problem]
        # A route's points are read one by one, so no row has news of them all.
        weights = [
            self.weight(condition, window),
            *(self.weight(each, window, may_stand=assessment.is_seldom) for each in own),
        ]
        if weight := min(weights) * (SELDOM_QUIET_WINDOWS if assessment.is_seldom else 1):
            return replace(
                self, condition=replace(condition, unchecked=None), quiet=self.quiet + weight, blind=0
            )
        if assessment.late or assessment.state is State.STOPPED:
            return self
        waiting = (condition, *own)[weights.index(0)]
        # The other channels of a sensor may have many windows before this one's next.
        is_sent = clearing.is_among(waiting.channel, clearing.channels_of(assessment))
        is_overdue = is_sent or abs(window.time_us - self.shown_us) >= UNCHECKED_US
        if self.blind >= UNCHECKED_WINDOWS and is_overdue:
            condition = replace(condition, unchecked=clearing.why_unchecked(waiting, assessment))
        return replace(self, condition=condition, blind=min(self.blind + 1, UNCHECKED_WINDOWS))

    def weight(self, condition: Condition, window: _WindowTraits, *, may_stand: bool = False) -> float:
        unit = self.unit if cause(condition) == cause(self.condition) else None
        sightings = clearing.Sightings(self.regimes, self.baselines, unit)
        return clearing.weight(condition, sightings, window.assessment, window.trusted, may_stand=may_stand)

    def could_show(self, member: Condition, window: _WindowTraits) -> bool:
        """Whether a fault that has long been absent from the recent windows can be taken off the list."""
        assessment = window.assessment
        is_alike = assessment.baseline in self.baselines or assessment.regime in self.regimes
        return not assessment.late and (is_alike or self.weight(member, window) == 1)

    def ended(self) -> Condition:
        return replace(self.condition, severity=Severity.NORMAL, members=(), unchecked=None)

    def with_condition(self, condition: Condition) -> "_Problem":
        failing_us = self.failing_us if condition.check == self.condition.check else {}
        return replace(self, condition=condition, failing_us=failing_us)

    def with_members(self, members: Iterable[Condition]) -> "_Problem":
        return replace(self, condition=replace(self.condition, members=tuple(members)))

    def unseen(self) -> "_Problem":
        """As a window finds it, before any of its findings is counted."""
        return self.with_members(replace(each, in_window=False) for each in self.condition.members or ())


class _Debounce(Struct, frozen=True, array_like=True):
    """The sensor's own health and the machine's each have one of these."""

    windows: int = 0
    """How many were judged, up to the memory."""
    ranks: dict[str, bytes] = {}
    """See `_FaultHistory`."""
    problems: tuple[_Problem, ...] = ()
    next_off_delay: float = 0.0
    """What the next problem gets. It fades while all is well."""
    places: dict[str, tuple[str | None, int]] = {}
    """See `_FaultHistory`."""


class _FaultHistory(NamedTuple):
    ranks: dict[str, bytes]
    """By cause: its severity's rank in each recent window, newest first, 0 where it was absent."""
    places: dict[str, tuple[str | None, int]]
    """By cause: the channel and the time of its last showing."""

    def after(self, findings: Sequence[Finding], window: _WindowTraits) -> "_FaultHistory":
        """A window without a fault's channel has no say about it."""
        now = {cause(finding): finding.severity.rank for finding in findings}
        places = self.places | {cause(finding): (finding.channel, window.time_us) for finding in findings}
        channels, ranks = clearing.channels_of(window.assessment), {}
        awaited_us = SELDOM_CHANNEL_AWAITED_US if window.assessment.is_seldom else CHANNEL_AWAITED_US
        for fault in self.ranks | now:
            channel, shown_us = places.get(fault, (None, 0))
            if fault in now or clearing.is_among(channel, channels):
                recent = bytes([now.get(fault, 0)]) + self.ranks.get(fault, b"")[: MEMORY_WINDOWS - 1]
            else:
                recent = self.ranks[fault] if abs(window.time_us - shown_us) < awaited_us else b""
            if any(recent):
                ranks[fault] = recent
        return _FaultHistory(ranks, {fault: place for fault, place in places.items() if fault in ranks})

    def showings(self, fault: str | None, among: int = MEMORY_WINDOWS) -> int:
        """In how many of the last windows the fault showed. With None, any fault counts."""
        series = self.ranks.values() if fault is None else [self.ranks.get(fault, b"")]
        return len({age for ranks in series for age, rank in enumerate(ranks[:among]) if rank})

    def meets(self, fault: str | None, delay: OnDelay) -> bool:
        return self.showings(fault, delay.among) >= delay.needed

    def steady_severity(self, fault: str) -> Severity:
        """The middle of the recent severities, so that one loud window escalates nothing."""
        shown = [rank for rank in self.ranks[fault][: ON_DELAY.among] if rank]
        return list(Severity)[statistics.median_low(shown)]


class _Tracked(Struct, frozen=True, array_like=True):
    time_us: int | None = None
    """Of the last assessment that was not late."""
    received_us: int = 0
    relearn_count: int = 0
    machine: _Debounce = _Debounce()
    sensor: _Debounce = _Debounce()
    number: int = 0
    trusted: tuple[str, ...] = ()
    late_us: int | None = None
    late_machine: _Debounce = _Debounce()
    late_sensor: _Debounce = _Debounce()
    """Late windows have their own recent past, so that a backlog and live data do not outvote each other."""


def track(assessment: Assessment, state: AssetState) -> list[Condition]:
    """The conditions that hold after this assessment, and as `normal` those that it ends."""
    key = f"conditions/{assessment.sensor}"
    tracked = state.get(key, _Tracked) or _Tracked()
    if not _is_new(assessment, tracked):
        return []
    if assessment.late and not assessment.number:
        # Ingest's report of a time that it refused, which says nothing of the machine.
        sensor, found = _step(tracked.sensor, _sensor_findings(assessment), _WindowTraits(assessment))
        state.put(key, replace(tracked, received_us=assessment.received_us, sensor=sensor))
        return found
    ended: list[Condition] = []
    if assessment.relearn_count > tracked.relearn_count:
        machine, ended = _start_again(tracked.machine, assessment)
        tracked = replace(
            tracked,
            relearn_count=assessment.relearn_count,
            machine=machine,
            trusted=(),
            late_machine=_Debounce(),
        )
    tracked, conditions = (_late if assessment.late else _on_time)(tracked, assessment)
    received_us = max(assessment.received_us, tracked.received_us)
    state.put(key, replace(tracked, number=assessment.number, received_us=received_us))
    return ended + conditions


def _is_new(assessment: Assessment, tracked: _Tracked) -> bool:
    is_received_later = assessment.received_us > tracked.received_us
    if assessment.number:
        # The numbers start again if inference has lost its state.
        return assessment.number > tracked.number or is_received_later
    if assessment.late:
        is_refusal = any(each.problem == "clock" for each in assessment.sensor_problems)
        return is_refusal and is_received_later and assessment.resend is not Resend.KNOWN
    return tracked.time_us is None or assessment.time_us > tracked.time_us


def _on_time(tracked: _Tracked, assessment: Assessment) -> tuple[_Tracked, list[Condition]]:
    window = _WindowTraits.of(assessment, tracked.time_us, tracked.trusted)
    machine, conditions = _machine_step(tracked.machine, window)
    sensor, found = _step(tracked.sensor, _sensor_findings(assessment), _WindowTraits(assessment))
    trusted, baseline = tracked.trusted, assessment.baseline
    if baseline and baseline not in trusted and not (machine.problems or machine.ranks):
        trusted = (baseline, *trusted)[:TRUSTED_KEPT]
    after = replace(tracked, time_us=assessment.time_us, machine=machine, sensor=sensor, trusted=trusted)
    return after, conditions + found


def _late(tracked: _Tracked, assessment: Assessment) -> tuple[_Tracked, list[Condition]]:
    window = _WindowTraits.of(assessment, tracked.late_us, tracked.trusted)
    late_machine, conditions = _machine_step(
        _beside(tracked.late_machine, tracked.machine, assessment.findings), window
    )
    findings = _sensor_findings(assessment)
    late_sensor, found = _step(
        _beside(tracked.late_sensor, tracked.sensor, findings), findings, _WindowTraits(assessment)
    )
    after = replace(
        tracked,
        late_us=assessment.time_us,
        machine=replace(tracked.machine, problems=late_machine.problems),
        sensor=replace(tracked.sensor, problems=late_sensor.problems),
        late_machine=replace(late_machine, problems=()),
        late_sensor=replace(late_sensor, problems=()),
    )
    return after, conditions + found


def _beside(late: _Debounce, live: _Debounce, findings: Sequence[Finding]) -> _Debounce:
    """The late windows' past, with the open problems. A fault that is new to it starts from the live past."""
    ranks = {name: live.ranks[name] for name in map(cause, findings) if name in live.ranks} | late.ranks
    return _Debounce(max(late.windows, live.windows), ranks, live.problems, live.next_off_delay, late.places)


def _machine_step(before: _Debounce, window: _WindowTraits) -> tuple[_Debounce, list[Condition]]:
    assessment = window.assessment
    if assessment.severity or any(each.weight(each.condition, window) for each in before.problems):
        return _step(before, assessment.findings, window)
    if not before.problems:
        return before, []
    problems = tuple(problem.unseen().missed(window) for problem in before.problems)
    return replace(before, problems=problems), [problem.condition for problem in problems]


def _sensor_findings(assessment: Assessment) -> tuple[Finding, ...]:
    severity = Severity.MODERATE if assessment.state is State.SENSOR_FAULT else Severity.MINOR
    return tuple(
        Finding(
            fault=Fault.SENSOR_FAULT,
            severity=severity,
            confidence=1.0,
            channel=each.channel,
            check=each.problem,
            evidence=each.evidence,
        )
        for each in assessment.sensor_problems
    )


def _start_again(before: _Debounce, assessment: Assessment) -> tuple[_Debounce, list[Condition]]:
    """After a repair a problem ends unless it still shows, or has a check of its own that has yet to pass."""
    families = {family(finding) for finding in assessment.findings}

    def stays(condition: Condition) -> bool:
        has_check = condition.check not in (None, clearing.BASELINE_CHECK)
        return family(condition) in families or (has_check and not clearing.has_passed(condition, assessment))

    kept = [problem for problem in before.problems if stays(problem.condition)]
    ended = [problem.ended() for problem in before.problems if problem not in kept]
    fresh = (
        replace(each.with_members(()), regimes=(assessment.regime,), baselines=(), shown_us=0, failing_us={})
        for each in kept
    )
    return _Debounce(problems=tuple(fresh)), ended


def _step(
    before: _Debounce, findings: Sequence[Finding], window: _WindowTraits
) -> tuple[_Debounce, list[Condition]]:
    """One window: lasting findings open or join problems, and problems that have been quiet enough end."""
    findings = [finding for finding in findings if finding.severity is not Severity.NORMAL]
    windows = min(before.windows + 1, MEMORY_WINDOWS)
    next_off_delay = max(before.next_off_delay - OFF_DELAY_FADE, 0.0)
    if not (findings or before.ranks or before.problems):
        return _Debounce(windows, next_off_delay=next_off_delay), []
    history = _FaultHistory(before.ranks, before.places).after(findings, window)

    problems = list(before.problems)
    lasting = [finding for finding in findings if _lasts(finding, history, windows, window)]
    for finding in sorted(lasting, key=lambda finding: finding.fault in UNNAMED_FAULTS):
        if not window.shows_clearly(finding):
            finding = replace(finding, severity=history.steady_severity(cause(finding)))
        if (index := _owner(problems, finding, history)) is not None:
            condition = _joined(problems[index].condition, finding, history)
            problems[index] = problems[index].with_condition(condition)
        elif _stands_alone(finding, problems, history, window):
            condition = _condition(_free_key(finding, problems), finding)
            problems.append(_Problem(condition, (), max(OFF_DELAY, next_off_delay)))

    problems = _list_members(problems, findings, lasting, history, window)
    holding, ended = [], []
    shown = {_owner(problems, finding, history) for finding in findings}
    for index, problem in enumerate(problems):
        problem = problem.seen(window) if index in shown else problem.missed(window)
        problem = problem.with_outcomes(window)
        if problem.quiet < problem.off_delay:
            holding.append(problem)
        elif problem.failing_us:
            holding.append(problem.on_a_failing_channel())
        else:
            ended.append(problem.ended())
            next_off_delay = min(problem.off_delay * OFF_DELAY_GROWTH, LONGEST_OFF_DELAY)
    after = _Debounce(windows, history.ranks, tuple(holding), next_off_delay, history.places)
    return after, ended + [problem.condition for problem in holding]


def _stands_alone(
    finding: Finding, problems: list[_Problem], history: _FaultHistory, window: _WindowTraits
) -> bool:
    """A user's limit is never taken for the echo of another fault, nor for the source of one."""
    delay = SELDOM_SECOND_ON_DELAY if window.assessment.is_seldom else SECOND_PROBLEM_ON_DELAY
    return (
        finding.fault == Fault.OVER_LIMIT
        or all(problem.condition.fault == Fault.OVER_LIMIT for problem in problems)
        or history.meets(cause(finding), delay)
    )


def _list_members(
    problems: list[_Problem],
    findings: Sequence[Finding],
    lasting: Sequence[Finding],
    history: _FaultHistory,
    window: _WindowTraits,
) -> list[_Problem]:
    """Keeps each lasting fault as it is now, for an alarm that follows a closed one or passes a muted one."""
    members = [
        {
            cause(each): each
            for each in problem.unseen().condition.members or ()
            if cause(each) in history.ranks or not problem.could_show(each, window)
        }
        for problem in problems
    ]
    for finding in findings:
        name, owner = cause(finding), _owner(problems, finding, history)
        if finding not in lasting and not any(name in listed for listed in members):
            continue
        if not window.shows_clearly(finding) and history.steady_severity(name).rank < finding.severity.rank:
            finding = replace(finding, severity=history.steady_severity(name))
        # A fault that is held back is listed by the oldest problem, under the key that it will get.
        key = _free_key(finding, problems) if owner is None else problems[owner].condition.problem
        place = owner or 0
        # It leaves its former list a window after it joins the new one, so that its alarm has no gap.
        if name in members[place]:
            for listed in members:
                listed.pop(name, None)
        members[place][name] = _condition(key, finding)
    return [problem.with_members(listed.values()) for problem, listed in zip(problems, members, strict=True)]


def _free_key(finding: Finding, problems: list[_Problem]) -> str:
    """A problem that was renamed keeps the key of the family that it began in."""
    key, taken = family(finding), {problem.condition.problem for problem in problems}
    while key in taken:
        key += "+"
    return key


def _lasts(finding: Finding, history: _FaultHistory, windows: int, window: _WindowTraits) -> bool:
    # A window in which a change got a name counts for the unnamed change too.
    fault, delay = (None, UNNAMED_ON_DELAY) if finding.fault in UNNAMED_FAULTS else (cause(finding), ON_DELAY)
    # A sensor that has never shown anything else has no quiet past to weigh against the finding.
    fewest_windows = 3 if window.brief else 2
    always = history.showings(fault) == windows and (windows >= fewest_windows or window.is_sure_of(finding))
    if (
        window.sparse
        and finding.severity.rank > Severity.MINOR.rank
        and history.meets(fault, STRONG_ON_DELAY)
    ):
        return True
    return always or window.shows_clearly(finding) or history.meets(fault, delay)


def _owner(problems: list[_Problem], finding: Finding, history: _FaultHistory) -> int | None:
    """The place of the open problem that a finding belongs to."""
    kin = {
        place: each.condition
        for place, each in enumerate(problems)
        if not _are_apart(each.condition, finding)
    }
    for wanted in (family(finding), UNNAMED):
        for place, condition in kin.items():
            if family(condition) == wanted:
                return place
    if not kin:
        return None
    # The oldest problem takes whatever has no name, and takes a new name when its own has faded.
    place, oldest = next(iter(kin.items()))
    if finding.fault in UNNAMED_FAULTS:
        return place
    has_faded = history.showings(cause(finding)) > TAKEOVER_RATIO * history.showings(cause(oldest))
    return place if has_faded and Fault.OVER_LIMIT not in (finding.fault, oldest.fault) else None


def _are_apart(condition: Condition, finding: Finding) -> bool:
    """A limit on one channel explains nothing on another, and nor does a robot's joint."""
    if condition.check in JOINT_CHECKS and finding.check in JOINT_CHECKS:
        return cause(condition) != cause(finding)
    return Fault.OVER_LIMIT in (condition.fault, finding.fault) and condition.channel != finding.channel


def _joined(condition: Condition, finding: Finding, history: _FaultHistory) -> Condition:
    """Severity only rises: it is the worst that the problem has been."""
    new, old = cause(finding), cause(condition)
    named = _condition(condition.problem, finding) if new == old or _renames(new, old, history) else condition
    return replace(named, severity=worst((condition.severity, finding.severity)), members=condition.members)


def _renames(new: str, old: str, history: _FaultHistory) -> bool:
    if new in UNNAMED_FAULTS:
        return old == Fault.ANOMALY
    return old in UNNAMED_FAULTS or history.showings(new) >= history.showings(old) + RENAME_LEAD


def _condition(problem: str, finding: Finding) -> Condition:
    return Condition(
        problem=problem,
        fault=finding.fault,
        severity=finding.severity,
        confidence=finding.confidence,
        evidence=finding.evidence,
        channel=finding.channel,
        part=finding.part,
        check=finding.check,
        shaft=finding.shaft,
        rotor=finding.rotor,
        symptoms=finding.symptoms,
    )
