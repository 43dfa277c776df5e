"""The simulator, stepped from each recorded state of the real server."""

import math

import numpy as np
import pytest
from scipy.stats import ks_2samp

from helpers import compiled
from keepaway.core.chance import seed_chance
from keepaway.core.records import allocate, view
from keepaway.rcss.logs.kwy import PLAYING
from keepaway.rcss.messages import KICK, TURN, Command
from keepaway.rcss.protocol.commands import Requests, read_commands
from keepaway.simulator.physics import step
from keepaway.simulator.referee import judge
from playback import recording, world_at


def steps(name):
    """The state, the commands, and the server's next state."""
    cycles, _ = recording(name)
    for time in sorted(cycles)[:-1]:
        commands = allocate(Command, 5)
        for player, text in cycles[time]["sent"].items():
            assert compiled(read_commands)(
                view(commands, player), view(allocate(Requests)), text.encode()
            )
        yield cycles[time]["fullstate"][0], commands, world_at(cycles[time + 1]["fullstate"][0])


def stepped(state, commands, seed=None, stamina_inc_max=None):
    """With no seed, there is no noise."""
    world = world_at(state)
    world.stamina_inc_max = stamina_inc_max or world.stamina_inc_max
    if seed is None:
        world.ball_rand = world.player_rand = world.kick_rand = 0
    seed_chance(world.chance, seed or 0)
    compiled(step)(world, commands)
    return world


def motion(world):
    bodies = [world.ball, *(player.body for player in world.players[:5])]
    return [value for body in bodies for value in (body.pos, body.vel)]


def test_without_noise_every_step_is_the_servers():
    seen = {"kicks": 0, "hit_ball": 0, "hit_player": 0}
    for state, commands, real in steps("quiet"):
        if real.time in recording("quiet")[1]:
            continue
        ours = stepped(state, commands)
        assert motion(ours) == pytest.approx(motion(real), abs=5e-4), real.time
        for mine, theirs in zip(ours.players[:5], real.players, strict=False):
            assert math.remainder(mine.angle - theirs.angle, 360) == pytest.approx(0, abs=0.01)
            assert mine.neck == pytest.approx(theirs.neck, abs=0.01)
            seen = {event: count + int(mine[event]) for event, count in seen.items()}
    assert min(seen.values()) >= 5


def test_players_tire_as_on_the_server():
    for state, commands, real in steps("tired"):
        ours = stepped(state, commands, stamina_inc_max=5)
        for mine, theirs, before in zip(
            ours.players[:5], real.players, world_at(state).players, strict=False
        ):
            for name in ("stamina", "effort", "recovery"):
                assert mine[name] == pytest.approx(
                    theirs[name], abs=0.02 if name == "stamina" else 1e-5
                )
            # Out of stamina, the server's two legs push unevenly. Keepaway never gets there.
            if before.stamina > 100 and not mine.hit_player:
                assert mine.body.pos == pytest.approx(theirs.body.pos, abs=5e-4)
    assert real.players[0].effort == 0.6


def test_noise_is_distributed_as_the_servers():
    errors = {kind: ([], []) for kind in ("roll", "kick", "run", "turn")}
    for state, commands, real in steps("noisy"):
        exact = stepped(state, commands)
        players = exact.players[:5]
        if real.time in recording("noisy")[1] or any(p.hit_ball or p.hit_player for p in players):
            continue
        for world, side in [
            (real, 0),
            *((stepped(state, commands, real.time * 4 + n), 1) for n in range(4)),
        ]:
            miss, kicked = abs(world.ball.pos - exact.ball.pos), any(p.kicks for p in players)
            if abs(exact.ball.vel) > 0.05:
                errors["kick" if kicked else "roll"][side].append(miss / abs(exact.ball.vel))
            for mine, theirs, command in zip(players, world.players, commands, strict=False):
                if command["kind"] == TURN:
                    errors["turn"][side].append(
                        math.remainder(theirs.angle - mine.angle, 360) / command["direction"]
                    )
                elif command["kind"] != KICK and abs(mine.body.vel) > 0.05:
                    errors["run"][side].append(
                        abs(theirs.body.pos - mine.body.pos) / abs(mine.body.vel)
                    )
    for kind, (theirs, ours) in errors.items():
        assert len(theirs) > 25, kind
        assert ks_2samp(theirs, ours).pvalue > 0.01, kind


@pytest.mark.parametrize("name", ["quiet", "noisy"])
def test_the_referee_ends_episodes_when_and_how_the_server_does(name):
    endings, called, taken = recording(name)[1], {}, 0
    for state, commands, real in steps(name):
        # The server's state after an ending is already the next episode's.
        world = stepped(state, commands) if real.time in endings else real
        world.cycles_taken = taken
        if (ending := compiled(judge)(world)) != PLAYING:
            called[int(world.time)] = chr(ending)
        taken = world.cycles_taken
    assert called == endings
    assert len(called) > 5


def test_episodes_start_where_the_servers_do():
    def places(world):
        spots = np.array(motion(world)[::2])
        assert spots[0] == -10 - 7j
        assert (abs(spots[1:].real) >= 11).all()
        assert (abs(spots[1:].imag) >= 8).all()
        return tuple(np.sign(spots[1:].real) + 1j * np.sign(spots[1:].imag))

    cycles, endings = recording("noisy")
    world, ours = world_at(cycles[1]["fullstate"][0]), set()
    for _ in range(40):
        world.ball.pos = 14
        compiled(judge)(world)
        ours.add(places(world))
    assert ours == {places(world_at(cycles[time]["fullstate"][0])) for time in endings}
