"""What a search's workers play. Everything comes and goes as values."""

from dataclasses import dataclass, replace
from statistics import harmonic_mean

from keepaway.backends.playing_out import play_out
from keepaway.core.records import Floats
from keepaway.learning.assembly import Policy, Rates, learned
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.tactics import Tactic
from keepaway.rcss.game import CYCLES_PER_HOUR, Game
from keepaway.runs.code import check_same_code, own_code

_RATES = Rates(alpha=0.25, epsilon=0.05, fade_hours=10)
# The rates fade no further, since passing must keep up with positioning that still changes.
_SETTLED_HOURS = 100


@dataclass(frozen=True)
class Games:
    side: str
    game: Game
    policy: Policy
    code: str

    def _with(self, weights: Floats) -> Policy:
        check_same_code(own_code("sim"), self.code)
        tactic = Tactic.learned("a candidate", weights.astype(float))
        if self.side == "keepers":
            return replace(self.policy, positioning=tactic)
        return replace(self.policy, takers=(tactic,))

    def hold_seconds(self, weights: Floats, seed: int, hours: float) -> float:
        """The takers of a mix share the time equally, or the weakest would take nearly all."""
        policy = self._with(weights)
        cycles = round(hours * CYCLES_PER_HOUR / len(policy.takers))
        games = (
            play_out(self.game, replace(policy, takers=(each,)), seed, cycles)
            for each in policy.takers
        )
        return harmonic_mean([played.hold_seconds for played in games])

    def practise(
        self, weights: Floats, seed: int, hours: float, hours_before: float
    ) -> ValueFunction:
        """The keepers' value function after more SARSA, with this positioning."""
        before = round(min(hours_before, _SETTLED_HOURS) * CYCLES_PER_HOUR)
        policy = replace(self._with(weights), rates=_RATES, learning=True, cycles_before=before)
        assert policy.q
        return learned(
            policy.q, play_out(self.game, policy, seed, round(hours * CYCLES_PER_HOUR)).agent
        )
