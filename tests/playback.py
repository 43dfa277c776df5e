"""Reading the recordings that record.py makes, with a parser independent of the product's."""

import cmath
import gzip
import math
import re
from collections import defaultdict
from functools import cache

from keepaway.core.records import allocate, view
from keepaway.simulator.world import World, set_up_world
from record import FOLDER, GAME


def nested(text):
    """An S-expression as nested lists of numbers and words."""
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()\0]+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            closed = stack.pop()
            stack[-1].append(closed)
        else:
            stack[-1].append(float(token) if re.match(r"-?\d", token) else token)
    return stack[0]


@cache
def recording(name):
    """Messages by cycle, kind and player, with commands as the kind `sent`; and the endings."""
    cycles, endings, clock = defaultdict(lambda: defaultdict(dict)), {}, 0
    for line in gzip.decompress((FOLDER / f"{name}.txt.gz").read_bytes()).decode().splitlines():
        player, way, text = line.split(" ", 2)
        if way == "=":
            endings[int(text.split()[2])] = text[-1]
            continue
        kind = "sent"
        if way == "<":
            kind, clock = text[1:].split()[0], int(text.split()[1])
        cycles[clock][kind][int(player)] = text
    return dict(cycles), endings


def world_at(fullstate):
    world = view(allocate(World))
    set_up_world(world, GAME, 0)
    _, world.time, *_, ball = (message := nested(fullstate)[0])[:8]
    world.ball.pos, world.ball.vel = complex(*ball[1:3]), complex(*ball[3:5])
    for player, (_, x, y, speed_x, speed_y, body, neck, _, stamina, *_) in zip(
        world.players, message[8:], strict=False
    ):
        player.body.pos, player.body.vel = complex(x, y), complex(speed_x, speed_y)
        player.angle, player.heading, player.neck = body, cmath.rect(1, math.radians(body)), neck
        player.stamina, player.effort, player.recovery = stamina[1:4]
    return world
