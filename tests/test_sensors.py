"""The parser and the simulator's sensors, against messages recorded from the real server."""

import math
import re

import numba
import numpy as np
import pytest

from helpers import compiled, received
from keepaway.core.chance import seed_chance
from keepaway.core.records import allocate, as_array, view
from keepaway.player.datagrams import ClientState
from keepaway.player.thinking import set_up_players
from keepaway.rcss.landmarks import FLAGS
from keepaway.rcss.messages import KEEPERS, TAKERS, UNKNOWN_SIDE, Percept
from keepaway.rcss.protocol.parse import BODY, SIGHT, TRUTH
from keepaway.rcss.rules import half_view
from keepaway.simulator.hosting.messages import write_body, write_sight
from keepaway.simulator.sensors import eye_of, quantise, sense
from playback import nested, recording, world_at
from record import GAME

WIDTHS = {"narrow": 1, "normal": 2, "wide": 3}
BOTH_VIEWS = pytest.mark.parametrize("angle", [360, 90])


def parsed(player, text, kind):
    clients = allocate(ClientState)
    set_up_players(view(clients).players, GAME, [player])
    assert received(clients, text.encode() + b"\0") == kind
    return view(clients).players.percepts[0]


def sights(angle):
    """Each sight with its player, that player's `sense_body`, and the true state."""
    for messages in recording(f"sights-{angle}")[0].values():
        for player, text in messages["see"].items():
            world, body = world_at(messages["fullstate"][0]), messages["sense_body"][player]
            seed_chance(world.chance, world.time, player)
            world.rules.visible_angle, world.rules.exact = angle, False
            world.players[player].view_width = WIDTHS[nested(body)[0][2][2]]
            yield player, text, body, world


@numba.njit
def _write(out, world, player, scratch):
    eye = eye_of(world.players[player], half_view(world.rules, world.players[player].view_width))
    return write_sight(out, world, player, eye, (b'"keepers"', b'"takers"'), scratch.ball)


def our_sight(world, player):
    out = np.zeros(8192, np.uint8)
    return out[: _write(out, world, player, view(allocate(Percept))) - 1].tobytes().decode()


def sightings(text):
    """Less the mark of a player who has just kicked."""
    return nested(text.replace(" k)", ")"))[0][2:]


def objects(text):
    """By name, with players in order, since a number may be missing."""
    seen = sightings(text)
    players = [[name[:2], *numbers] for name, *numbers in seen if name[0] in "pP"]
    return {tuple(name): numbers for name, *numbers in seen if name[0] not in "pP"} | {
        (place, *name): numbers for place, (name, *numbers) in enumerate(players)
    }


def numbers_of(sighting):
    motion = [sighting.distance_change, sighting.direction_change] if sighting.has_motion else []
    return [sighting.distance, sighting.direction, *motion]


@BOTH_VIEWS
def test_the_parser_reads_real_sights(angle):
    for player, text, _, world in sights(angle):
        percept, seen = parsed(player, text, SIGHT), sightings(text)
        players = [entry for entry in seen if entry[0][0] in "pP"]
        assert percept.player_count == len(players)
        for sighting, (name, *numbers) in zip(percept.players, players, strict=False):
            _, team, number = [*name, 0, 0][:3]
            assert (
                sighting.side == {'"keepers"': KEEPERS, '"takers"': TAKERS, 0: UNKNOWN_SIDE}[team]
            )
            assert (sighting.number, numbers_of(sighting)) == (number, pytest.approx(numbers[:4]))
        balls = [numbers for name, *numbers in seen if name[0] in "bB"]
        assert balls == ([pytest.approx(numbers_of(percept.ball))] if percept.ball.seen else [])
        me = world.players[player]
        assert abs(math.remainder(percept.facing - me.angle - me.neck, 360)) <= 0.501
        to_flag = percept.flag.distance * np.exp(
            1j * np.radians(percept.facing + percept.flag.direction)
        )
        assert abs(percept.flag_pos - to_flag - me.body.pos) < 0.06 + 0.02 * percept.flag.distance


def test_the_parser_reads_real_bodies_and_full_states():
    collisions = 0
    for messages in recording("sights-90")[0].values():
        for player, text in messages["sense_body"].items():
            percept = parsed(player, text, BODY)
            told = {name: values for name, *values in nested(text)[0][2:]}
            assert [percept.speed, percept.speed_direction] == told["speed"]
            assert [percept.neck, percept.kicks, percept.neck_turns] == told["head_angle"] + told[
                "kick"
            ] + told["turn_neck"]
            assert [percept.hit_ball, percept.hit_player] == [
                [hit] in told["collision"] for hit in ("ball", "player")
            ]
            collisions += percept.hit_ball or percept.hit_player
        percept, world = (
            parsed(0, messages["fullstate"][0], TRUTH),
            world_at(messages["fullstate"][0]),
        )
        assert percept.true_ball.vel == pytest.approx(world.ball.vel)
        truths, players = as_array(percept.true_players), as_array(world.players)
        assert truths["pos"] == pytest.approx(players["body"]["pos"])
        assert truths["body"] == pytest.approx(players["angle"])
    assert collisions


@BOTH_VIEWS
def test_our_sights_are_the_servers(angle):
    """The true state is recorded to six digits, so a rare number rounds the other way."""
    same = total = our_details = their_details = 0
    names = set()
    for player, text, _, world in sights(angle):
        theirs, ours = objects(text), objects(our_sight(world, player))
        assert ours.keys() == theirs.keys()
        names |= {
            " ".join(f"{part:g}" if part != str(part) else part for part in name) for name in ours
        }
        for name, numbers in theirs.items():
            pairs = list(zip(numbers, ours[name], strict=False))
            same, total = same + sum(a == pytest.approx(b) for a, b in pairs), total + len(pairs)
            their_details += len(numbers) > 2
            our_details += len(ours[name]) > 2
    assert same / total > 0.998
    assert our_details == pytest.approx(their_details, rel=0.05)
    assert names >= FLAGS.keys()


def test_our_body_sense_is_the_servers():
    out, same, total = np.zeros(8192, np.uint8), 0, 0
    for player, _, text, world in sights(360):
        size = compiled(write_body)(out, world, player, 18, view(allocate(Percept)))
        ours, theirs = nested(out[:size].tobytes().decode())[0], nested(text)[0]
        assert [part[0] for part in ours[2:]] == [part[0] for part in theirs[2:]]
        if world.players[player].body.vel:
            same, total = same + (ours[:5] == theirs[:5]), total + 1
    assert same / total > 0.97


@BOTH_VIEWS
def test_sim_hands_a_player_what_the_message_would_carry(angle):
    details, same, total = np.zeros(2), 0, 0
    for player, text, _, world in sights(angle):
        theirs, percepts = parsed(player, text, SIGHT), allocate(Percept, 5)
        ours = view(percepts, player)
        world.players[player].cycles_unsighted = 3
        compiled(sense)(world, percepts)
        assert (ours.facing % 360, ours.player_count) == (theirs.facing % 360, theirs.player_count)
        assert ours.flag.distance == pytest.approx(theirs.flag.distance, abs=0.11)
        for mine, real in zip(
            [ours.ball, *ours.players],
            [theirs.ball, *theirs.players[: ours.player_count]],
            strict=False,
        ):
            assert mine.seen == real.seen
            if not mine.seen:
                continue
            assert numbers_of(mine)[:2] == pytest.approx(numbers_of(real)[:2])
            assert mine.side == real.side
            assert (mine.number > 0) == (mine.has_motion and mine.side != UNKNOWN_SIDE)
            # Whether a far object shows its details is a matter of chance.
            if 20 < mine.distance < 40:
                details += mine.has_motion, real.has_motion
            else:
                assert mine.has_motion == real.has_motion
            if mine.has_motion and real.has_motion:
                assert mine.number == real.number
                same += numbers_of(mine) == pytest.approx(numbers_of(real), abs=1e-3)
                total += 1
    assert same / total > 0.98
    assert details[0] == pytest.approx(details[1], rel=0.08)


@pytest.mark.parametrize(("landmark", "step"), [(False, 0.1), (True, 0.01)])
def test_the_distance_table_is_the_logarithmic_rule(landmark, step):
    for distance in np.random.default_rng(0).uniform(0, 11.5, 5000) ** 2:
        expected = round(math.exp(round(math.log(distance) / step) * step), 1)
        assert compiled(quantise)(distance, landmark) == pytest.approx(expected)


def test_sights_come_at_the_servers_rhythm():
    cycles, _ = recording("sights-90")
    for player in range(5):
        seen = [time for time, messages in cycles.items() if player in messages["see"]]
        world, percepts, ours = world_at(cycles[1]["fullstate"][0]), allocate(Percept, 5), []
        world.rules.exact = False
        for world.time in range(seen[0] + 1, len(cycles)):
            width = re.search(r"view_mode high (\w+)", cycles[world.time]["sense_body"][player])[1]
            world.players[player].view_width = WIDTHS[width]
            compiled(sense)(world, percepts)
            ours += [world.time] * int(view(percepts, player).sight_time == world.time)
        assert ours == [time for time in seen[1:] if time < len(cycles)]
