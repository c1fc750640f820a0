"""From what the stages of a run said to its verdict. A pass needs proof; docs/verdicts.md has the five conditions.

Evidence of a wrong result is raised as a Stop. Missing proof is a gap, and makes the run `unchecked`.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from ascrun.core.model import Proof, Status
from ascrun.core.recipe import Argv
from ascrun.core.stages import Stop
from ascrun.project import script_roles
from ascrun.verdict import golden, outputs, words
from ascrun.verdict.golden import Pair
from ascrun.verdict.run import Check, Run
from ascrun.verdict.words import Word

_OUTLIERS = 0.05  # the largest share of wild elements that a tolerance is believed to allow
_PART = 0.125
_NO_CHECK = "it ran cleanly, but nothing checks its result"
_BY_EXIT_CODE = "every stage exited 0, which markers.by_exit_code takes for a pass"


class Verdict(NamedTuple):
    status: Status  # passed or unchecked
    reason: str
    proof: Proof | None = None


class Trials(Protocol):
    """The project's checks, run again on damaged copies."""

    def rejecting(self, results: Sequence[Path]) -> Mapping[Path, Collection[Argv]]:
        """For each result, the verifiers that reject it once it is damaged."""

    def overlooks(self, result: Path, start: float, end: float) -> bool:
        """Whether the verifiers pass it with the part between these fractions damaged."""

    def program_rejects(self, goldens: Sequence[Path], or_results: bool) -> bool | None:
        """Whether the program objects to one of these damaged. None where nothing can be damaged."""


def together(verdicts: Sequence[Verdict]) -> Verdict:
    """Of the rounds of one run."""
    if doubtful := next((it for it in verdicts if it.status is not Status.PASSED), None):
        return doubtful
    reason = verdicts[-1].reason + f" ({len(verdicts)} runs)" * (len(verdicts) > 1)
    return Verdict(Status.PASSED, reason, Proof.weakest(it.proof for it in verdicts))


def doubt(stage: str, word: Word) -> str | None:
    if word.doubted is None:
        return None
    return f"{stage} printed: {word.doubted}; if that is no failure, add it to markers.ignore in ascrun.toml"


class Judge:
    """`verifiers` has a word for each of the run's verify commands."""

    def __init__(self, run: Run, program: Word, verifiers: Sequence[Word], trials: Trials) -> None:
        self._run, self._case, self._trials = run, run.case, trials
        self._program = program
        self._verifiers = list(zip(run.verify, verifiers, strict=True))
        self._lines: list[str] = []  # that vouch for the result
        self._gaps: list[str] = []

    def conclude(self, results: Sequence[Path], more: Sequence[Check]) -> Verdict:
        """`more` are the checks of the project's kind."""
        run, case = self._run, self._case
        stated = dict(golden.stated_comparisons(run))
        by_kind = [line for check in more if (line := check(run))]
        rest = [path for path in results if path not in stated]
        pairs = self._sound_pairs(rest, stated.keys() & set(results))
        self._lines += stated.values()
        if self._verifiers:
            proof = self._by_verifiers(rest, pairs)
        elif self._program.passed or case.markers.by_exit_code:
            proof = self._by_program(rest, pairs)
        else:
            proof = self._by_ourselves(rest, pairs)
        self._gaps += filter(None, [doubt("run", self._program), *(doubt("verify", it) for _, it in self._verifiers)])
        if gaps := [*case.recipe.unrun_checks, *self._gaps]:
            run.warnings.extend(gaps[1:])
            return Verdict(Status.UNCHECKED, gaps[0])
        if not (lines := list(dict.fromkeys([*self._lines, *by_kind]))):
            return self._without_any_check()
        reason = "; ".join(lines)
        unnamed = [run.name(path) for path in results if run.name(path) not in reason]
        reason += f" ({', '.join(unnamed)})" if len(results) > 1 and unnamed and proof is Proof.PROVEN else ""
        return Verdict(Status.PASSED, reason + f" (vouched for: {case.vouch})" * (proof is Proof.VOUCHED), proof)

    def _sound_pairs(self, results: Sequence[Path], stated: Collection[Path]) -> dict[Path, Pair]:
        run = self._run
        found = outputs.pairs(run, [*results, *stated])
        for path in outputs.goldens(run):
            if path in run.made and path in run.written:
                self._gaps.append(f"the program overwrote its golden file {run.name(path)}")
            elif self._verifiers and path not in found.values() and (lacking := outputs.never_written(run, path)):
                self._gaps.append(f"there is {run.name(path)}, but the program did not write its {lacking}")
        pairs = {path: Pair(run, path, found[path]) for path in results if path in found}
        doubts = [text for pair in pairs.values() if (text := pair.require_sound())]
        self._gaps += [f"{text}; state it in a [[compare]] table in ascrun.toml" for text in doubts]
        lone = (golden.lone_doubt(run, path) for path in results if path not in found and not self._case.vouch)
        self._gaps += [f"{text}; if it is right, set vouch in ascrun.toml" for text in lone if text]
        return pairs

    def _by_verifiers(self, results: Sequence[Path], pairs: Mapping[Path, Pair]) -> Proof:
        run, case = self._run, self._case
        is_usable = not any(word.misfired for _, word in self._verifiers)
        # Also the outputs of [[compare]], or a silent verifier of those would never be seen to fail.
        tried = outputs.results(run) if is_usable and not case.vouch else []
        rejecting = self._trials.rejecting(tried) if tried else {}
        can_fail = {command for commands in rejecting.values() for command in commands}
        for command, word in self._verifiers:
            self._hear(command, word, bool(case.vouch) or command in can_fail)
            if word.passed and can_fail and command not in can_fail:
                run.warnings.append(f"{self._name(command)} also passes a damaged output, so it proves nothing")
        for path in results:
            if (case.vouch and is_usable) or rejecting.get(path):
                if path in pairs and pairs[path].is_misread and not case.vouch:
                    pairs[path].own_verdict()
                self._compare_beside_check(path, pairs.get(path))
            elif path in pairs and (line := pairs[path].own_verdict()):
                run.warnings.append(
                    f"no check of the project rejects a damaged {run.name(path)}, so ascrun compared it"
                )
                self._lines.append(line)
            else:
                self._uncovered(path, f"the verify step also passes a damaged {run.name(path)}", path in pairs)
        if not results and not can_fail and not case.vouch and not case.comparisons:
            self._gaps.append("the verify step has no output of the program to check; set vouch in ascrun.toml")
        return Proof.VOUCHED if case.vouch else Proof.PROVEN

    def _name(self, command: Argv) -> str:
        return os.path.basename(next(iter(self._run.scripts_in(command)), command[0]))

    def _hear(self, command: Argv, word: Word, can_fail: bool) -> None:
        """One that prints no verdict speaks by its exit code, once that is seen to change."""
        script, name = next(iter(self._run.scripts_in(command)), None), self._name(command)
        if word.misfired or (command in self._run.guessed and not can_fail and len(command) > 2):
            outcome = f"it printed: {word.misfired}" if word.misfired else "it passes a damaged output too"
            self._gaps.append(f"how to call {name} is a guess, and {outcome}; give commands.verify in ascrun.toml")
        elif word.passed:
            self._lines.append(word.passed)
        elif self._case.markers.by_exit_code:
            self._lines.append(_BY_EXIT_CODE)
        elif can_fail:
            self._lines.append(f"{name} accepts the output")
        elif word.says_nothing_else:
            return  # its outputs are then compared here
        elif not script or script_roles.is_check(script) or len(self._verifiers) == 1:
            self._gaps.append(f"{name} has no known pass line; set markers.pass or markers.by_exit_code in ascrun.toml")

    def _compare_beside_check(self, path: Path, pair: Pair | None) -> None:
        """The project's tolerance counts, and may allow a few outliers. A check that overlooks a part does not."""
        if pair is None or (far := pair.far_off()) is None:
            return
        name, start = self._run.name, min((far.first or 0) / far.total, 1 - _PART)
        text = f"its check accepts {name(path)}, although {far.wrong:,} of {far.total:,} elements are far from"
        text += f" {name(pair.golden)}"
        may_be_tolerated = bool(self._verifiers) and far.wrong <= _OUTLIERS * far.total
        if not self._case.vouch and (not may_be_tolerated or self._trials.overlooks(path, start, start + _PART)):
            self._gaps.append(f"{text}; if that is right, set vouch in ascrun.toml")
        else:
            self._run.warnings.append(text)

    def _uncovered(self, path: Path, problem: str, has_golden: bool) -> None:
        lacking = "its type is not known" if has_golden else "it has no golden file"
        keys = "a [[compare]] table, ignore_outputs" + " or vouch" * bool(self._verifiers)
        self._gaps.append(f"{problem}, and {lacking}; settle it with {keys} in ascrun.toml")

    def _by_program(self, results: Sequence[Path], pairs: Mapping[Path, Pair]) -> Proof:
        run, case = self._run, self._case
        self._lines.append(self._program.passed or _BY_EXIT_CODE)
        if case.vouch:
            return Proof.VOUCHED
        for path, pair in pairs.items():
            if not pair.matches:
                self._settle_dispute(path, pair)
        if (results or case.comparisons) and all(path in pairs and pairs[path].matches for path in results):
            return Proof.PROVEN
        goldens = [path for path in outputs.goldens(run) if path in run.made]
        never_opens_golden = goldens and run.literals and not outputs.mentions_golden(words.program_strings(run))
        return self._audit(goldens) if case.audit or never_opens_golden else Proof.UNPROVEN

    def _audit(self, goldens: Sequence[Path]) -> Proof:
        rejects = self._trials.program_rejects(goldens, or_results=True)
        if rejects is None:
            self._run.warnings.append("not audited: it has no golden file, and this toolchain cannot damage a result")
        elif not rejects:
            self._gaps.append("the program's check also passes a damaged result; mend it, or set vouch in ascrun.toml")
        return Proof.PROVEN if rejects else Proof.UNPROVEN

    def _settle_dispute(self, path: Path, pair: Pair) -> None:
        """Either the program's tolerance is wider than ours, or it does not check this output. Only an audit tells."""
        run = self._run
        is_given = pair.golden in run.made
        is_named = any(pair.golden.name in text for text in words.program_strings(run))
        if pair.difference is None and (is_named or not is_given):
            return  # nothing speaks against the program's word
        if self._trials.program_rejects([pair.golden] * is_given, or_results=not is_given) is not False:
            self._compare_beside_check(path, pair)
        elif pair.own_verdict() is None:
            problem = f"the program does not check {run.name(path)}, which differs from {run.name(pair.golden)}"
            self._uncovered(path, problem, has_golden=True)

    def _by_ourselves(self, results: Sequence[Path], pairs: Mapping[Path, Pair]) -> Proof:
        lines = {path: pairs[path].own_verdict() if path in pairs else None for path in results}
        self._lines += filter(None, lines.values())
        for path in (path for path, line in lines.items() if line is None and (self._lines or path in pairs)):
            self._uncovered(path, f"nothing checks {self._run.name(path)}", path in pairs)
        return Proof.PROVEN

    def _without_any_check(self) -> Verdict:
        run = self._run
        if run.scanner.holds_pass_line([text for command in run.data for text in run.strings_of(command)]):
            raise Stop(
                Status.FAILED, "no verdict: the data script has a pass line, but no check of the output gave one"
            )
        return Verdict(Status.UNCHECKED, _NO_CHECK)
