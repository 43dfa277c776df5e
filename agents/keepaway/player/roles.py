"""What a keeper and a taker do in each situation."""

from typing import Annotated

from keepaway.core.compiled import kernel
from keepaway.core.geometry import squared
from keepaway.core.records import Record
from keepaway.learning.choice import HOLD
from keepaway.learning.state import Scene, add_to_scene, begin_scene, measure_scene
from keepaway.player.belief import UNSEEN, Belief
from keepaway.player.kicking import can_kick, hold, pass_to
from keepaway.player.positioning import SPOTS, closing_spot, marking_spot, open_spot
from keepaway.player.running import first_to_ball, go_to, intercept, rolling_velocity
from keepaway.rcss.messages import Command
from keepaway.rcss.rules import Rules

NOBODY = -1
_CHASERS = 2
_POUNCE = 3.0  # From this near, the second chaser too goes straight for the ball.


class Mind(Record):
    belief: Belief
    receiver: int  # Of the pass that is being set up, or NOBODY.
    has_spot: bool
    spot: complex  # Where it is getting open.
    crowding: Annotated[list[float], SPOTS]


@kernel
def _mates_nearer(belief: Belief, first: int, end: int) -> int:
    """How many of these players are nearer the ball than this one."""
    mine, count = squared(belief.pos - belief.ball.pos), 0
    for index in range(first, end):
        track = belief.players[index]
        count += track.age < UNSEEN and squared(track.pos - belief.ball.pos) < mine
    return count


@kernel
def has_ball(belief: Belief, first: int, end: int) -> bool:
    """Of team-mates who can both kick only the nearer does, since their kicks would add up."""
    return can_kick(belief) and _mates_nearer(belief, first, end) == 0


@kernel
def must_decide(mind: Mind, rules: Rules) -> bool:
    """A keeper with the ball decides, unless it is in mid-pass or has yet to see everyone."""
    belief = mind.belief
    if belief.index >= rules.keepers or mind.receiver != NOBODY:
        return False
    if not has_ball(belief, 0, rules.keepers):
        return False
    for index in range(rules.players):  # noqa: SIM110 (Numba compiles no generators)
        if belief.players[index].age >= UNSEEN:
            return False
    return True


@kernel
def describe(scene: Scene, belief: Belief, rules: Rules) -> None:
    begin_scene(scene, belief.pos)
    for index in range(rules.players):
        if index != belief.index:
            add_to_scene(scene, index, belief.players[index].pos, index < rules.keepers)
    measure_scene(scene)


@kernel
def keep(command: Command, mind: Mind, rules: Rules, scene: Scene, action: int) -> None:
    """`action` is this cycle's decision, or HOLD if there was none."""
    belief, prepared = mind.belief, mind.receiver != NOBODY
    receiver = scene.mates[action - 1].player if action != HOLD else mind.receiver
    had_spot, mind.has_spot, mind.receiver = mind.has_spot, False, NOBODY
    if has_ball(belief, 0, rules.keepers):
        if receiver == NOBODY:
            hold(command, belief, rules.keepers, rules.players)
        elif not pass_to(command, belief, rules, receiver, prepared):
            mind.receiver = receiver
        return
    velocity = rolling_velocity(belief, rules)
    first, meeting = first_to_ball(belief, velocity, 0, rules.keepers)
    if first == belief.index:
        intercept(command, belief, velocity)
        return
    if belief.just_saw or not had_spot:
        mind.spot = open_spot(belief, rules, meeting, mind.crowding)
    mind.has_spot = True
    go_to(command, belief, mind.spot, 1.5)


@kernel
def take(command: Command, belief: Belief, rules: Rules) -> None:
    if has_ball(belief, rules.keepers, rules.players):
        hold(command, belief, 0, rules.keepers)
        return
    velocity = rolling_velocity(belief, rules)
    rank = _mates_nearer(belief, rules.keepers, rules.players)
    if rank > 0:
        holder, meeting = first_to_ball(belief, velocity, 0, rules.keepers)
        if rank >= _CHASERS:
            go_to(command, belief, marking_spot(belief, rules, holder, meeting), 1.0)
            return
        if squared(meeting - belief.pos) > _POUNCE**2 and not _can_cut_off(
            belief, velocity, meeting
        ):
            go_to(command, belief, closing_spot(belief, rules, holder, meeting), 0.0)
            return
    intercept(command, belief, velocity)


@kernel
def _can_cut_off(belief: Belief, velocity: complex, meeting: complex) -> bool:
    if velocity == 0j:
        return False
    _, mine = first_to_ball(belief, velocity, belief.index, belief.index + 1)
    return squared(mine - belief.ball.pos) < squared(meeting - belief.ball.pos)
