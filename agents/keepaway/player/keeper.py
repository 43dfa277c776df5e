"""What a keeper does in each situation."""

from keepaway.core.compiled import kernel
from keepaway.decisions.pending import HOLD, Decision
from keepaway.decisions.rewards import PASSING, POSITIONING
from keepaway.decisions.scene import Scene, add_to_scene, begin_scene, measure_scene
from keepaway.learning.methods import LEARNED
from keepaway.learning.tactics import Tactics
from keepaway.player.adjustments import NEAR_ENOUGH, adjusted
from keepaway.player.belief import UNSEEN, Belief
from keepaway.player.kicking import hold, pass_to
from keepaway.player.learned_positioning import grid_point
from keepaway.player.mind import INTERCEPT, NO_DECISION, NOBODY, OFF_BALL, ON_BALL, Mind, has_ball
from keepaway.player.positioning import spot_at
from keepaway.player.running import first_to_ball, go_to, intercept, rolling_velocity
from keepaway.rcss.messages import Command
from keepaway.rcss.rules import Rules


@kernel
def assess_as_keeper(mind: Mind, rules: Rules) -> int:
    """With the ball it decides, unless it is in mid-pass or has yet to see everyone.

    Without, it intercepts if it is first to the ball, and otherwise picks a spot at each sight.
    """
    belief = mind.belief
    if has_ball(belief, 0, rules.keepers):
        mind.duty = ON_BALL
        return PASSING if mind.receiver == NOBODY and _saw_everyone(belief, rules) else NO_DECISION
    mind.velocity = rolling_velocity(belief, rules)
    mind.holder, mind.meeting = first_to_ball(belief, mind.velocity, 0, rules.keepers)
    mind.duty = INTERCEPT if mind.holder == belief.index else OFF_BALL
    needs_spot = mind.duty == OFF_BALL and (belief.just_saw or not mind.has_spot)
    return POSITIONING if needs_spot else NO_DECISION


@kernel
def _saw_everyone(belief: Belief, rules: Rules) -> bool:
    for index in range(rules.players):  # noqa: SIM110 (Numba compiles no generators)
        if belief.players[index].age >= UNSEEN:
            return False
    return True


@kernel
def describe(scene: Scene, mind: Mind, rules: Rules) -> None:
    belief = mind.belief
    begin_scene(scene, belief.pos)
    for index in range(rules.players):
        if index != belief.index:
            add_to_scene(scene, index, belief.players[index].pos, index < rules.keepers)
    measure_scene(scene)


@kernel
def keep(command: Command, mind: Mind, rules: Rules, tactics: Tactics, decision: Decision) -> None:
    """`decision` is stale, unless the keeper is `deciding`."""
    belief, prepared, action = mind.belief, mind.receiver != NOBODY, decision.action
    passes = mind.deciding == PASSING and action != HOLD
    receiver = decision.mates[action - 1] if passes else mind.receiver
    mind.has_spot, mind.receiver = mind.duty == OFF_BALL, NOBODY
    if mind.duty == INTERCEPT:
        intercept(command, belief, mind.velocity)
    elif mind.duty == OFF_BALL:
        if mind.deciding == POSITIONING and tactics.policy == LEARNED:
            mind.spot = grid_point(action, mind.meeting, rules, tactics)
        elif mind.deciding == POSITIONING:
            mind.spot = spot_at(action, rules.half_length, rules.half_width)
        decision.spot = mind.spot
        go_to(command, belief, mind.spot, adjusted(tactics, NEAR_ENOUGH))
    elif receiver == NOBODY:
        hold(command, belief, rules.keepers, rules.players)
    elif not pass_to(command, belief, rules, tactics, receiver, prepared):
        mind.receiver = receiver
