"""A keeper's spot, chosen by the learned network from its own belief. Distances are in 10 m.

The features are in single precision throughout, so that eight spots are worked out at once.
"""

import numpy as np
from numpy import float32 as single

from keepaway.core.compiled import kernel
from keepaway.core.geometry import along, clamp, length
from keepaway.learning.tactics import OPTIONS, Options, Tactics, best_option
from keepaway.player.adjustments import FORESIGHT, INNER_SPOTS, OUTER_SPOTS, SPOTS_SHIFT, adjusted
from keepaway.player.belief import UNSEEN
from keepaway.player.mind import Mind
from keepaway.player.positioning import LANE_SLOPE, SPOTS, offset_of, size_of
from keepaway.rcss.rules import Rules

(
    _ONE,
    _TO_PASSER,
    _TO_PASSER_MISFIT,  # Squared, from a usual length of pass.
    _TO_RUN,
    _STRAIGHT_AHEAD,
    _STAYS,
    _TO_CENTRE,
    _TO_EDGE,
    _TO_MATE,  # The nearest, the passer aside.
    _TO_TAKER,
    _MATE_ANGLE,  # The least, at the passer, as a chord.
    _TAKER_ANGLE,
    _CROWDING,
    _IS_BLOCKED,
    _BALL_SPEED,
    _PASSERS_ROOM,
) = range(16)
_UNIT = 0.1
_FAR = 1.5
_MARGIN = 0.5
_ROWS = np.resize(np.repeat(np.arange(-2, 3), 5), OPTIONS)
_COLUMNS = np.resize(np.arange(-2, 3), OPTIONS)


@kernel
def learned_spot(mind: Mind, rules: Rules, tactics: Tactics, options: Options) -> int:
    """The network adds to a score much like the hand-coded one, so a search starts from there."""
    for spot in range(OPTIONS):
        point = grid_point(spot, mind.meeting, rules, tactics) * _UNIT
        options.x[spot], options.y[spot] = single(point.real), single(point.imag)
    _describe_spots(mind, rules, options)
    room = _describe_others(mind, rules, tactics, options)
    features = options.features
    for spot in range(OPTIONS):
        features[_PASSERS_ROOM][spot] = single(room)
        features[_MATE_ANGLE][spot] = _chord(features[_MATE_ANGLE][spot])
        features[_TAKER_ANGLE][spot] = single(2) * min(
            _chord(features[_TAKER_ANGLE][spot]), single(1)
        )
        cost = features[_CROWDING][spot] + single(3) * features[_IS_BLOCKED][spot]
        options.scores[spot] = -cost - single(0.5) * features[_TO_RUN][spot]
    return best_option(tactics, options, SPOTS)


@kernel
def grid_point(spot: int, passer: complex, rules: Rules, tactics: Tactics) -> complex:
    shift = passer * adjusted(tactics, SPOTS_SHIFT)
    inner, outer = adjusted(tactics, INNER_SPOTS), adjusted(tactics, OUTER_SPOTS)
    return complex(
        _grid_line(_ROWS[spot], inner, outer, rules.half_length, shift.real),
        _grid_line(_COLUMNS[spot], inner, outer, rules.half_width, shift.imag),
    )


@kernel
def _grid_line(line: int, inner: float, outer: float, half: float, shift: float) -> float:
    share = line * (outer / 2 if abs(line) == 2 else inner)
    return clamp(share * half + shift, _MARGIN - half, half - _MARGIN)


@kernel
def _describe_spots(mind: Mind, rules: Rules, options: Options) -> None:
    belief, features, speed = mind.belief, options.features, single(length(mind.velocity) / 2)
    last = mind.spot if mind.has_spot else belief.pos
    half_length, half_width = single(rules.half_length * _UNIT), single(rules.half_width * _UNIT)
    me, passer, heading = belief.pos, mind.meeting, belief.heading
    for spot in range(OPTIONS):
        x, y = options.x[spot], options.y[spot]
        run_x, run_y = _offset(options, spot, me)
        to_passer, to_run = size_of(*_offset(options, spot, passer)), size_of(run_x, run_y)
        ahead = run_x * single(heading.real) + run_y * single(heading.imag)
        misfit, moved = to_passer - single(1.3), size_of(*_offset(options, spot, last))
        to_edge = min(half_length - abs(x), half_width - abs(y))
        features[_ONE][spot], features[_BALL_SPEED][spot] = single(1), speed
        features[_TO_PASSER][spot], features[_TO_PASSER_MISFIT][spot] = to_passer, misfit * misfit
        features[_TO_RUN][spot], features[_TO_CENTRE][spot] = to_run, size_of(x, y)
        features[_STRAIGHT_AHEAD][spot] = single(0.5) * ahead / (to_run + single(0.15))
        features[_STAYS][spot] = max(single(0), single(0.5) - single(1.5) * moved)
        features[_TO_EDGE][spot] = min(single(2) * to_edge, single(_FAR))
        features[_TO_MATE][spot] = features[_TO_TAKER][spot] = single(_FAR)
        features[_MATE_ANGLE][spot] = features[_TAKER_ANGLE][spot] = single(-1)  # Cosines, as yet.
        features[_CROWDING][spot], features[_IS_BLOCKED][spot] = _closeness(to_passer), single(0)


@kernel
def _describe_others(mind: Mind, rules: Rules, tactics: Tactics, options: Options) -> float:
    """Return the passer's distance to a taker."""
    belief, passer, room = mind.belief, mind.meeting, _FAR
    for index in range(rules.players):
        track = belief.players[index]
        if index == belief.index or index == mind.holder or track.age >= UNSEEN:
            continue
        pos = track.pos + track.vel * adjusted(tactics, FORESIGHT)
        if index < rules.keepers:
            _add_player(options, passer, pos, _TO_MATE, _MATE_ANGLE, 0.0)
        else:
            reach = length(pos - passer) * _UNIT
            _add_player(options, passer, pos, _TO_TAKER, _TAKER_ANGLE, 1 / (reach + 1e-6))
            room = min(room, reach)
    return room


@kernel
def _add_player(
    options: Options, passer: complex, pos: complex, nearest: int, angle: int, blocking: float
) -> None:
    """It blocks passes in its direction that are longer than 1 / `blocking`."""
    features, direction = options.features, along(pos - passer)
    in_lane = single((1 + LANE_SLOPE**2) ** -0.5)
    for spot in range(OPTIONS):
        lane_x, lane_y = _offset(options, spot, passer)
        distance, lane = size_of(*_offset(options, spot, pos)), features[_TO_PASSER][spot]
        along_lane = lane_x * single(direction.real) + lane_y * single(direction.imag)
        cosine = along_lane / (lane + single(1e-3))
        features[nearest][spot] = min(features[nearest][spot], distance)
        features[angle][spot] = max(features[angle][spot], cosine)
        features[_CROWDING][spot] += _closeness(distance)
        blocks = (cosine > in_lane) & (lane * single(blocking) > single(1))
        features[_IS_BLOCKED][spot] = max(features[_IS_BLOCKED][spot], single(blocks))


@kernel
def _offset(options: Options, spot: int, origin: complex) -> tuple[single, single]:
    return offset_of(options, spot, origin * _UNIT)


@kernel
def _closeness(distance: single) -> single:
    return single(1) / (distance + single(0.1))


@kernel
def _chord(cosine: single) -> single:
    return single(np.sqrt(max(single(0), single(2) - single(2) * cosine)))
