"""Which session a run plays in: one game, several that learn together, or blocks on every core."""

from pathlib import Path

from keepaway.backends.session import Session
from keepaway.backends.several import SeveralGames
from keepaway.backends.side_by_side import SideBySide
from keepaway.backends.starting import open_sessions
from keepaway.core.workers import count_cores
from keepaway.learning.assembly import Policy
from keepaway.learning.methods import RULES
from keepaway.runs.blocks import Evaluation
from keepaway.runs.checkpoint import Progress
from keepaway.runs.settings import Settings
from keepaway.runs.spreading import SpreadSession
from keepaway.runs.squad import Squad

_SIM_TURN_CYCLES = 250


def can_spread(settings: Settings, policy: Policy) -> bool:
    """Not if the user's code might carry something from one episode to the next."""
    rule, asks_function = policy.rule, policy.advisor and policy.advisor.function
    is_own = rule and rule.name not in RULES and (rule.is_class or not rule.compiled)
    return not (settings.learn or settings.real_time or is_own or asks_function)


def _gains_from_threads(settings: Settings, squad: Squad) -> bool:
    """A crowd of polling servers starves threads. The user's Python stays in the calling one."""
    is_crowded = settings.games > 2 * count_cores()
    return not (settings.backend in ("sim", "mock") or is_crowded or squad.first.calls_python)


def open_games(
    settings: Settings,
    policy: Policy,
    squad: Squad,
    progress: Progress,
    logs: Path,
    workers: int | None,
) -> Session:
    """`workers` are for an evaluation that is to be spread."""
    if workers:
        return SpreadSession(Evaluation(settings, policy, logs), squad, progress, workers)
    games = open_sessions(
        settings.backend,
        settings.game,
        squad.agents,
        squad.seeds,
        time=progress.last_end,
        logs=logs,
        **settings.server_options,
    )
    if len(games) == 1:
        return games[0]
    if _gains_from_threads(settings, squad):
        return SideBySide(games, policy.cycles_before)
    turn_cycles = _SIM_TURN_CYCLES if settings.backend == "sim" else 1
    return SeveralGames(games, turn_cycles, policy.cycles_before)
