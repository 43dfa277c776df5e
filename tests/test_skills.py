"""Each skill alone, by a player who knows the true state of a world without noise."""

import numpy as np
import pytest

from helpers import compiled
from keepaway.core.records import allocate, view
from keepaway.learning.tactics import Options, Tactics
from keepaway.player import kicking, looking, positioning, running
from keepaway.player.belief import Belief
from keepaway.rcss.game import Game, Task
from keepaway.rcss.messages import Command
from keepaway.rcss.parameters import KICKABLE, STAMINA_MAX
from keepaway.simulator.physics import step
from keepaway.simulator.world import World, set_up_world

FAR = 40j

USUAL = view(allocate(Tactics))


class Drill:
    """Player 0 acts. Of the others, two keepers and two takers, nobody moves."""

    def __init__(self, ball, others=(FAR, FAR + 2, FAR + 4, FAR + 6), velocity=0j):
        self.world, self.belief = view(allocate(World)), view(allocate(Belief))
        set_up_world(self.world, Game(Task(3, 2)), 0)
        self.world.ball_rand = self.world.player_rand = self.world.kick_rand = 0
        self.ball, self.me, self.rules = self.world.ball, self.world.players[0], self.world.rules
        self.ball.pos, self.ball.vel = ball, velocity
        for player, pos in zip(self.world.players, (0j, *others), strict=False):
            player.body.pos, player.stamina, player.effort, player.recovery = pos, STAMINA_MAX, 1, 1
        self._look()

    def _look(self):
        belief, me = self.belief, self.me
        belief.pos, belief.vel, belief.effort = me.body.pos, me.body.vel, 1
        belief.body, belief.heading, belief.neck = me.angle, me.heading, me.neck
        belief.ball.pos, belief.ball.vel = self.ball.pos, self.ball.vel
        for index in range(5):
            belief.players[index].pos = self.world.players[index].body.pos

    def act(self, skill, *arguments):
        commands = allocate(Command, 5)
        result = skill(view(commands), self.belief, *arguments)
        compiled(step)(self.world, commands)
        self._look()
        return result

    @property
    def has_ball(self):
        return abs(self.ball.pos - self.me.body.pos) < KICKABLE


@pytest.mark.parametrize("point", [8 + 0j, -8 + 0j, 5 - 6j])
def test_going_to_a_point_and_then_facing_the_ball(point):
    drill = Drill(ball=20j)
    for _ in range(13):
        drill.act(running.go_to, point, 1.0)
    to_ball = drill.ball.pos - drill.me.body.pos
    assert abs(drill.me.body.pos - point) < 1
    assert drill.me.heading == pytest.approx(to_ball / abs(to_ball), abs=0.02)


@pytest.mark.parametrize(
    ("ball", "velocity", "cycles"), [(5 + 0j, 0j, 5), (-10 + 2j, 2 + 0j, 6), (6 - 9j, 1.5j, 8)]
)
def test_intercepting_meets_the_ball_where_it_will_be(ball, velocity, cycles):
    drill, met = Drill(ball, velocity=velocity), []
    for _ in range(cycles):
        drill.act(running.intercept, drill.ball.vel)
        met.append(drill.has_ball)
    assert any(met)


def test_the_first_to_a_rolling_ball_need_not_be_the_nearest():
    drill = Drill(3 + 0j, others=(14 + 1j, FAR, FAR + 4, FAR + 6))
    assert running.first_to_ball(drill.belief, 0j, 0, 3) == (0, 3)
    player, meeting = running.first_to_ball(drill.belief, 2 + 0j, 0, 3)
    assert (player, meeting.imag) == (1, 0)
    assert 9 < meeting.real < 14


@pytest.mark.parametrize("taker", [1.2 + 0j, -1.5j, -1 + 1j])
def test_holding_puts_the_body_between_the_ball_and_a_taker(taker):
    drill = Drill(0.5 + 0.1j, others=(FAR, FAR + 2, taker, FAR + 6))
    for _ in range(3):
        drill.act(kicking.hold, 3, 5)
    assert drill.ball.pos == pytest.approx(-0.8 * taker / abs(taker), abs=0.05)


def test_holding_stops_a_ball_that_arrives():
    drill = Drill(-0.6 + 0.5j, velocity=1.4 + 0j)
    for _ in range(6):
        drill.act(kicking.hold, 3, 5)
        assert drill.has_ball
    assert abs(drill.ball.vel) < 0.3


@pytest.mark.parametrize("mate", [12 + 0j, -9 + 9j, -15j])
@pytest.mark.parametrize("ball", [0.5 + 0j, -0.9 + 0.3j])
def test_a_pass_takes_at_most_two_kicks_and_arrives(mate, ball):
    drill = Drill(ball, others=(mate, FAR, FAR + 4, FAR + 6))
    assert any(
        drill.act(kicking.pass_to, drill.rules, USUAL, 1, prepared) for prepared in (False, True)
    )
    gaps = []
    for _ in range(15):
        gaps.append(abs(drill.ball.pos - mate))
        drill.act(lambda *_: None)
    assert min(gaps) < KICKABLE


def test_a_keeper_gets_open_outside_the_takers_lanes():
    passer, takers = -9 - 9j, (-6 - 6j, -5 - 9j)
    drill = Drill(passer, others=(passer, 9 - 9j, *takers))
    index = positioning.open_spot(drill.belief, drill.rules, passer, view(allocate(Options)))
    spot = positioning.spot_at(index, 12.5, 12.5)
    assert min(abs(np.angle((spot - passer) / (taker - passer), deg=True)) for taker in takers) > 16
    assert abs(spot - passer) > 12


def test_a_taker_covers_the_lane_that_is_still_open():
    drill = Drill(0j, others=(10 + 0j, 10j, 2 + 2j, 4 + 0j))
    drill.belief.index, drill.belief.pos = 3, 2 + 2j
    assert (
        positioning.most_open_keeper(
            drill.belief, drill.rules, USUAL, 0, 0j, view(allocate(Options))
        )
        == 2
    )
    assert positioning.marking_spot(10j, 0j, USUAL) == pytest.approx(6j)
    assert positioning.closing_spot(drill.belief, 10j, 0j, USUAL) == pytest.approx(0.3j * 8**0.5)


def test_a_player_with_a_narrow_view_turns_to_search_and_looks_at_a_stale_ball():
    drill = Drill(10j, others=(-9j, -10j, -11j, -12j))
    drill.rules.visible_angle, drill.belief.just_saw, drill.belief.ball.age = 90, True, 5
    drill.act(looking.look_around, drill.rules, np.zeros(32, np.float32))
    assert drill.me.neck == 90
    drill.act(looking.search, drill.rules)
    assert drill.me.angle == pytest.approx(108)
