"""What a player believes, from its own messages and its own commands alone.

Each cycle it predicts, then corrects. Directions are seen sharply and distances coarsely, so a
sighting fixes the direction and only bounds the distance.
"""

from typing import Annotated

from keepaway.core.compiled import kernel
from keepaway.core.geometry import (
    RADIANS_PER_DEGREE,
    along,
    clamp,
    compass,
    cross,
    dot,
    limit,
    squared,
    unit,
    wrap,
)
from keepaway.core.records import Record
from keepaway.rcss.game import MAX_PLAYERS
from keepaway.rcss.messages import KEEPERS, KICK, TAKERS, TURN, Command, Percept, Sighting
from keepaway.rcss.parameters import (
    BALL_DECAY,
    BALL_SPEED_MAX,
    MAX_NECK,
    PLAYER_DECAY,
    PLAYER_SPEED_MAX,
    TOUCHING,
)
from keepaway.rcss.rules import Rules, inertia, kick_rate

UNSEEN = 1 << 20  # The age of what has not been seen this episode.

_FRESH = 4  # Up to this age, a prediction is worth weighing against a sighting.
_TRUST_IN_SIGHT = 0.3
_STRIDE_DECAY = 0.85


class Track(Record):
    pos: complex
    vel: complex  # For a player, its expected stride: running is assumed to go on.
    age: int  # Cycles since it was seen.


class Belief(Record):
    index: int  # The player's own, in `players`, where it stands still.
    pos: complex
    vel: complex
    body: float
    heading: complex
    neck: float
    effort: float
    kicks: int
    located: bool
    just_saw: bool
    ball: Track
    players: Annotated[list[Track], MAX_PLAYERS]


@kernel
def forget(belief: Belief, rules: Rules) -> None:
    """Everyone has been moved. What is unseen is taken to be at the centre."""
    belief.located, belief.vel = False, 0j
    belief.ball.pos, belief.ball.vel, belief.ball.age = 0j, 0j, UNSEEN
    for index in range(rules.players):
        track = belief.players[index]
        track.pos, track.vel, track.age = 0j, 0j, UNSEEN


@kernel
def predict(belief: Belief, percept: Percept, last: Command, rules: Rules, time: int) -> None:
    """From the last command, and from what the player knows of its own body."""
    felt = percept.body_time == time
    _predict_ball(belief, last, percept.kicks > belief.kicks or not felt)
    _predict_self(belief, last)
    for index in range(rules.players):
        track = belief.players[index]
        track.pos += track.vel
        track.vel *= _STRIDE_DECAY
        track.age += 1
    belief.just_saw = percept.sight_time == time and percept.has_facing and percept.flag.seen
    if belief.just_saw:
        belief.body = wrap(percept.facing - belief.neck)
    if felt:
        _feel(belief, percept)
    belief.heading = unit(belief.body)


@kernel
def correct(belief: Belief, percept: Percept, rules: Rules, time: int) -> None:
    if percept.truth_time == time:
        _adopt_truth(belief, percept, rules)
    elif belief.just_saw:
        _locate(belief, percept)
        if percept.ball.seen:
            _see_ball(belief, percept.ball, percept.facing)
        _see_players(belief, percept, rules)
    # In a loop of its own, and of whole vectors, so that the sightings need not wait for it.
    for index in range(min(MAX_PLAYERS, (rules.players + 3) & ~3) if belief.just_saw else 0):
        belief.players[index].vel = limit(belief.players[index].vel, PLAYER_SPEED_MAX)
    me = belief.players[belief.index]
    me.pos, me.vel, me.age = belief.pos, 0j, 0


@kernel
def _predict_ball(belief: Belief, last: Command, kick_counted: bool) -> None:
    ball = belief.ball
    if last.kind == KICK and kick_counted and ball.age < UNSEEN:
        strength = last.power * kick_rate(ball.pos - belief.pos, belief.heading)
        ball.vel = limit(ball.vel + unit(belief.body + last.direction) * strength, BALL_SPEED_MAX)
    ball.pos += ball.vel
    ball.vel *= BALL_DECAY
    ball.age += 1


@kernel
def _predict_self(belief: Belief, last: Command) -> None:
    if last.kind == TURN:
        belief.body = wrap(belief.body + last.direction / inertia(belief.vel))
    belief.neck = clamp(belief.neck + last.neck, -MAX_NECK, MAX_NECK)
    belief.pos += belief.vel
    belief.vel *= PLAYER_DECAY


@kernel
def _feel(belief: Belief, percept: Percept) -> None:
    belief.effort, belief.kicks = percept.effort, percept.kicks
    if abs(percept.neck - belief.neck) > 1.5:  # It is reported truncated, so ours is finer.
        belief.neck = percept.neck
    velocity = unit(belief.body + belief.neck + percept.speed_direction) * percept.speed
    if not (percept.hit_ball or percept.hit_player):
        belief.pos += (velocity - belief.vel) * (1 / PLAYER_DECAY)
    belief.vel = velocity
    if percept.hit_ball and belief.ball.age < UNSEEN:
        belief.ball.pos = belief.pos + along(belief.ball.pos - belief.pos) * TOUCHING
        belief.ball.vel *= -0.1


@kernel
def _locate(belief: Belief, percept: Percept) -> None:
    to_flag = compass(percept.facing + percept.flag.direction) * percept.flag.distance
    error = percept.flag_pos - to_flag - belief.pos
    shift = error * _TRUST_IN_SIGHT if belief.located and squared(error) < 0.5 else error
    belief.pos += shift
    if belief.located:
        belief.ball.pos += shift  # It was placed relative to the player.
    belief.located = True


@kernel
def _reconcile(expected: float, seen: float, coarseness: float) -> float:
    """The best guess at a quantity that is `seen` to within `coarseness`."""
    return seen + clamp((expected - seen) * (1 - _TRUST_IN_SIGHT), -coarseness, coarseness)


@kernel
def _distance(belief: Belief, track: Track, sighting: Sighting, ray: complex) -> float:
    if track.age > _FRESH:
        return sighting.distance
    coarseness = 0.045 * sighting.distance + 0.03
    return _reconcile(dot(track.pos - belief.pos, ray), sighting.distance, coarseness)


@kernel
def _velocity(belief: Belief, sighting: Sighting, ray: complex, distance: float) -> complex:
    outward = sighting.distance_change / max(sighting.distance, 0.1)
    sideways = sighting.direction_change * RADIANS_PER_DEGREE
    return belief.vel + ray * complex(outward, sideways) * distance


@kernel
def _see_ball(belief: Belief, sighting: Sighting, facing: int) -> None:
    ball, ray = belief.ball, compass(facing + sighting.direction)
    distance = _distance(belief, ball, sighting, ray)
    pos = belief.pos + ray * distance
    if sighting.has_motion:
        velocity = _velocity(belief, sighting, ray, distance)
        surprise, coarseness = ball.vel - velocity, 0.01 * distance
        kicked = abs(dot(ray, surprise)) > coarseness + 0.15 or abs(cross(ray, surprise)) > 0.2
        if ball.age <= _FRESH and not kicked:
            velocity += ray * _reconcile(dot(ray, surprise), 0.0, coarseness)
        ball.vel = velocity
    elif ball.age <= _FRESH:
        ball.vel = limit(ball.vel + (pos - ball.pos) * (0.7 / ball.age), BALL_SPEED_MAX)
    else:
        ball.vel = 0j
    ball.pos, ball.age = pos, 0


@kernel
def _see_players(belief: Belief, percept: Percept, rules: Rules) -> None:
    """Players with numbers come first, so that the others are matched among those left."""
    belief.players[belief.index].age, any_left = 0, False
    for place in range(percept.player_count):
        sighting = percept.players[place]
        first, end = _side_of(sighting, rules)
        if 0 < sighting.number <= end - first:
            ray = compass(percept.facing + sighting.direction)
            _see_player(belief, belief.players[first + sighting.number - 1], sighting, ray)
        else:
            any_left = True
    for place in range(percept.player_count if any_left else 0):
        sighting = percept.players[place]
        if sighting.number == 0:
            first, end = _side_of(sighting, rules)
            ray = compass(percept.facing + sighting.direction)
            index = _likeliest(belief, belief.pos + ray * sighting.distance, first, end)
            if index < end:
                _see_player(belief, belief.players[index], sighting, ray)


@kernel
def _side_of(sighting: Sighting, rules: Rules) -> tuple[int, int]:
    """The indices that a player may have, from the first to before the end."""
    keepers, takers = rules.keepers, rules.players - rules.keepers
    return keepers * (sighting.side == TAKERS), keepers + takers * (sighting.side != KEEPERS)


@kernel
def _likeliest(belief: Belief, pos: complex, first: int, end: int) -> int:
    """Who is at `pos`, of those not yet seen this cycle; `end` if nobody is left."""
    best, least = end, 1e9
    for index in range(first, end):
        track = belief.players[index]
        misfit = squared(track.pos - pos) if track.age < UNSEEN else 64.0
        if track.age > 0 and misfit < least:
            best, least = index, misfit
    return best


@kernel
def _see_player(belief: Belief, track: Track, sighting: Sighting, ray: complex) -> None:
    distance = _distance(belief, track, sighting, ray)
    track.pos, track.age = belief.pos + ray * distance, 0
    if sighting.has_motion:
        track.vel = _velocity(belief, sighting, ray, distance) * (1 / PLAYER_DECAY)


@kernel
def _adopt_truth(belief: Belief, percept: Percept, rules: Rules) -> None:
    """With `--vision exact`, the server sends its full state."""
    ball, me = percept.true_ball, percept.true_players[belief.index]
    belief.pos, belief.vel, belief.body = me.pos, me.vel, me.body
    belief.heading = unit(me.body)
    belief.ball.pos, belief.ball.vel, belief.ball.age = ball.pos, ball.vel, 0
    for index in range(rules.players):
        track, truth = belief.players[index], percept.true_players[index]
        track.pos, track.vel, track.age = truth.pos, truth.vel * (1 / PLAYER_DECAY), 0
    belief.located = belief.just_saw = True
