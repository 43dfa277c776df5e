"""A taker's action, chosen by the learned network from its own belief. Distances are in 10 m."""

from numpy import float32 as single

from keepaway.core.compiled import kernel
from keepaway.core.geometry import along, length
from keepaway.learning.tactics import FEATURES, OPTIONS, Column, Options, Tactics, best_option
from keepaway.player.mind import Mind, mates_nearer
from keepaway.player.positioning import closing_spot, marking_spot
from keepaway.player.taker import GO_FOR_BALL, find_holder, taking_actions
from keepaway.rcss.rules import Rules

(
    _ONE,
    _IS_STANDARD,
    _IS_AS_BEFORE,
    _MARKS,
    _CHASES,
    _CHASES_A_PASS,
    _CHASES_AS_SECOND,
    _TO_RUN,
    _BALL_SPEED,
    _TO_BALL,
    _RANK,
    # Of the keeper whom the action is about:
    _IS_HOLDER,
    _PASS_LENGTH,
    _OWN_ANGLE,  # From its lane, as a chord.
    _OTHERS_ANGLE,  # The least of the other takers'.
    _OTHERS_GAP,
) = range(16)
_FAR = 1.5


@kernel
def learned_taking(
    mind: Mind, rules: Rules, tactics: Tactics, options: Options, standard: int
) -> int:
    """The network adds to a liking for the `standard` action, so a search starts from there."""
    belief, features = mind.belief, options.features
    rank = mates_nearer(belief, rules.keepers, rules.players)
    if rank == 0:  # If all could mark, a keeper who only held would never lose the ball.
        return GO_FOR_BALL
    find_holder(mind, rules)
    to_ball, speed = length(mind.meeting - belief.pos) * 0.1, length(mind.velocity) * 0.5
    for feature in range(FEATURES):
        for action in range(OPTIONS):
            features[feature][action] = single(0)
    for action in range(OPTIONS):
        features[_ONE][action], features[_RANK][action] = single(1), single(min(rank - 1, 2) / 2)
        features[_TO_BALL][action], features[_BALL_SPEED][action] = single(to_ball), single(speed)
        options.scores[action] = single(action == standard)
    features[_IS_STANDARD][standard] = features[_CHASES][GO_FOR_BALL] = single(1)
    features[_IS_AS_BEFORE][mind.last_taking] = single(0.5)
    features[_CHASES_A_PASS][GO_FOR_BALL] = single(speed)
    features[_CHASES_AS_SECOND][GO_FOR_BALL] = single(rank == 1)
    features[_TO_RUN][GO_FOR_BALL] = single(to_ball)
    for keeper in range(rules.keepers):
        _describe_keeper(mind, rules, tactics, keeper, features)
    return best_option(tactics, options, taking_actions(rules.keepers))


@kernel
def _describe_keeper(
    mind: Mind, rules: Rules, tactics: Tactics, keeper: int, features: list[Column]
) -> None:
    belief, passer, pos = mind.belief, mind.meeting, mind.belief.players[keeper].pos
    lane, angle, gap = along(pos - passer), _FAR, _FAR
    for index in range(rules.keepers, rules.players):
        if index != belief.index:
            angle = min(angle, length(along(belief.players[index].pos - passer) - lane))
            gap = min(gap, length(belief.players[index].pos - pos) * 0.1)
    own_angle = length(along(belief.pos - passer) - lane)
    for marks in range(2):
        action = 1 + keeper + marks * rules.keepers
        spot = (
            marking_spot(pos, passer, tactics)
            if marks
            else closing_spot(belief, pos, passer, tactics)
        )
        features[_MARKS][action] = single(marks)
        features[_TO_RUN][action] = single(length(spot - belief.pos) * 0.1)
        features[_IS_HOLDER][action] = single(keeper == mind.holder)
        features[_PASS_LENGTH][action] = single(length(pos - passer) * 0.1)
        features[_OWN_ANGLE][action] = single(own_angle)
        features[_OTHERS_ANGLE][action], features[_OTHERS_GAP][action] = single(angle), single(gap)
