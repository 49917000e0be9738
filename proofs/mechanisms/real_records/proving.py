"""Writes the certificate of a bound on real-valued records, and has it checked."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.value import Value
from dpverify.core.algebra.writing import written
from dpverify.core.boxes import Move
from dpverify.core.errors import Undecided
from dpverify.core.parse import parse
from dpverify.proofs.checker import check
from dpverify.proofs.checker.cells import records_in
from dpverify.proofs.checker.ledger import Checked, Ledger, Proof, Rejected, proof_key
from dpverify.proofs.checker.records import Pairing, pairings
from dpverify.proofs.checker.shifts import check_reference
from dpverify.proofs.mechanisms.real_records import references
from dpverify.proofs.mechanisms.real_records.matching import MAX_GENERAL, emptiness, reach, step
from dpverify.proofs.mechanisms.real_records.suspects import Estimates
from dpverify.proofs.mechanisms.real_records.tracing import traced_of
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.settling import settle
from dpverify.proofs.verdict import Verdict
from dpverify.symbolic.provers import LOW_WORK, find_proof


class Draft:
    """A certificate that holds the closed forms, and as yet no proof."""

    def __init__(self, survey: Survey, header: dict[str, Any]) -> None:
        self._survey, self._traced = survey, traced_of(survey)
        self._has_delta = False
        outputs, cases = self._traced.encoded()
        self.certificate = {
            **header,
            "witness": {name: str(value) for name, value in survey.setting.witness.items()},
            "outputs": [repr(output) for output in outputs],
            "cases": cases,
            "proofs": {},
            "pairs": {},
        }

    def proof(self) -> Verdict:
        """Gives up at the first slack that the general provers do not soon settle."""
        for pairing, slack in self.fill():
            goal = Goal(pairing.cell.about(slack.names), Sign(slack, ">="))
            small = len(records_in(slack)) <= MAX_GENERAL
            if not (proof := small and find_proof(goal, work=LOW_WORK)):
                raise Undecided(f"{goal.sign.formula} was not proved")
            self.certificate["pairs"][pairing.key]["proofs"][proof_key(goal)] = proof
        return self.finish()

    def _spend_delta(self) -> None:
        """Add a reference pair with the largest shift that is found, if the bound needs one."""
        traced, at = self._traced, self._survey.setting.at
        bounds = (parse(self.certificate[key]).substitute(at) for key in ("epsilon", "delta"))
        epsilon, delta = (Ledger().value(x, traced.base, {}) for x in bounds)
        self._has_delta = bool(delta)
        if not (delta and traced.is_noisy):
            return
        estimates = Estimates(self._survey, traced, noise_only=True)
        pair = estimates.farthest(moves_of(self._survey))[0]
        if not (reference := references.reference_at(traced, estimates, pair, epsilon)):
            return
        for stated in references.stated(reference, traced):
            with suppress(Rejected):
                check_reference(stated, delta, traced.base, ledger := Ledger(_prover))
                ledger.close(Checked("", ""))
                self.certificate["reference"] = stated
                return
        free = self._survey.setting.free
        raise Undecided(
            "no counterexample was found, and delta was not shown to cover the largest shift. "
            f"{'Fixing the parameters with at=' if free else 'A grid of values'} may settle it"
        )

    def fill(self) -> Iterator[tuple[Pairing, Value]]:
        """Write down the matchings and multipliers that are found. Gives each other slack."""
        self._spend_delta()
        for pairing in pairings(self.certificate, Ledger()):
            empty = emptiness(pairing.cell)
            proof: dict[str, Any] = {"proofs": {}}
            self.certificate["pairs"][pairing.key] = proof
            if empty:
                proof["empty"] = [list(multiplier) for multiplier in empty]
            for ours, theirs in () if empty else pairing.compared():
                if bounds := reach(pairing, ours, theirs):
                    proof[f"{ours.output} reach"] = [[i, str(written(bounds[i]))] for i in bounds]
                for name, slack in pairing.slacks(ours, theirs, bounds):
                    if (found := step(slack, pairing.cell)) is None:
                        yield pairing, slack
                    elif found:
                        proof[name] = found

    def finish(self) -> Verdict:
        """Check the certificate, and ask the general provers for what it still lacks."""
        try:
            return Verdict.proved(check(self.certificate, _prover), self.certificate)
        except Rejected as problem:
            line = self._traced.first_split
            where = f"; records are compared at {line}" * bool(line)
            if self._has_delta:
                where += "; on real-valued records, delta covers only shifts of returned noise"
            raise Undecided(
                f"no counterexample was found, and the proof is not complete: {problem}{where}. "
                "A grid of values may settle it"
            ) from None


def moves_of(survey: Survey) -> list[Move]:
    """One of each kind that symmetry leaves."""
    draft = Draft(survey, survey.header("real_privacy", epsilon="0", delta="0"))
    found = (pairing.move for pairing in pairings(draft.certificate, Ledger()))
    return list({(move.size, move.position): move for move in found}.values())


def _prover(goal: Goal, origin: Any) -> Proof:
    small = len(records_in(goal.sign.value)) <= MAX_GENERAL
    if small and (proof := settle(goal).proof):
        return proof
    text = str(goal.sign.formula)
    raise Rejected(f"it lacks a proof of {text[:200]}{'...' * (len(text) > 200)}")
