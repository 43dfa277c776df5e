"""Make the recordings in tests/recordings anew, with an installed rcssserver.

Scripted players chase, kick, turn and dash at random. Each line of a recording is a player's index,
`<` for a message that it got or `>` for one that it sent, and the message.
"""

import cmath
import gzip
import math
import random
import re
from contextlib import closing
from pathlib import Path

from keepaway.backends.client.connections import Connections
from keepaway.backends.network.udp import BUFFER, send_text, text_of
from keepaway.backends.programs import find_server
from keepaway.backends.servers.rcssserver import LocalServer
from keepaway.backends.servers.real import own_second, server_arguments
from keepaway.rcss.game import Field, Game, Task

FOLDER = Path(__file__).with_name("recordings")
GAME = Game(Task(3, 2), Field(28, 22), "exact")
QUIET = {"ball_rand": 0, "player_rand": 0, "kick_rand": 0}
# Name: the server's options, the cycles, whether sights are kept, and whether players chase.
TAKES = {
    "quiet": (QUIET, 300, False, True),
    "tired": (QUIET | {"stamina_inc_max": 5}, 220, False, False),
    "noisy": ({}, 700, False, True),
    "sights-360": ({}, 60, True, True),
    "sights-90": ({"visible_angle": 90}, 120, True, True),
}


def command(truth, index, chases, chance):
    ball = complex(*map(float, re.search(r"\(\(b\) (\S+) (\S+)", truth).groups()))
    x, y, _, _, body = map(float, re.findall(r"\(\(p . \d+ 0\)((?: \S+){5})", truth)[index].split())
    offset = (ball if chases else 0) - complex(x, y)
    angle = math.remainder(math.degrees(cmath.phase(offset)) - body, 360)
    if not chases:
        action = f"(turn {angle:.1f})" if abs(offset) > 9 and abs(angle) > 90 else "(dash 100 0)"
        action = "(dash 100 180)" if abs(complex(x, y) - ball) < 3 else action
    elif abs(offset) < 1.2 and chance.random() < 0.6:
        action = f"(kick {chance.uniform(-10, 70):.1f} {chance.uniform(-180, 180):.1f})"
    elif chance.random() < 0.2 or abs(offset) < 2:
        action = f"(dash {chance.uniform(-10, 110):.1f} {angle:.1f})"
    else:
        action = f"(turn {angle:.1f})" if abs(angle) > 15 else "(dash 100)"
    width = chance.choice(["narrow", "normal", "wide"])
    view = f"(change_view {width})" if chance.random() < 0.1 else ""
    return f"{action}(turn_neck {chance.uniform(-60, 60):.1f}){view}(done)"


def record(options, cycles, with_sights, chases):
    arguments = server_arguments(GAME, real_time=False)
    arguments += [f"server::{name}={value}" for name, value in options.items()]
    server, lines, chance = LocalServer(), [], random.Random(0)
    with own_second():
        server.start([str(find_server()), *arguments], GAME.task.players + 2)
    with closing(Connections(server, ["keepers"] * 3 + ["takers"] * 2, GAME.task)) as connections:
        connections.monitor.kick_off()
        first = connections.members[
            0
        ]  # It joined a cycle before the others, and the server waits for it.
        while text_of(first.udp.recv(BUFFER)) != "(think)":
            pass
        send_text(first.udp, "(done)", first.peer)
        clock = 0
        while clock < cycles:
            for index, member in enumerate(connections.members):
                truth = None
                while (text := text_of(member.udp.recv(BUFFER))) != "(think)":
                    if stamp := re.match(r"\((see|sense_body|fullstate|hear) ([1-9]\d*) ", text):
                        kind, clock = stamp[1], int(stamp[2])
                        truth = text if kind == "fullstate" else truth
                        if with_sights if kind in ("see", "sense_body") else index == 0:
                            lines.append(f"{index} < {text}")
                reply = command(truth, index, chases, chance) if truth else "(done)"
                lines += [f"{index} > {reply}"] if truth else []
                send_text(member.udp, reply, member.peer)
        return lines, {
            path.suffix: path.read_bytes() for path in server.folder.glob("*.[kr][wc][yg]")
        }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, take in TAKES.items():
        lines, logs = record(*take)
        lines += [
            f"- = {row}" for row in logs[".kwy"].decode().splitlines() if not row.startswith("#")
        ]
        (FOLDER / f"{name}.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
    for version in (5, 6):
        _, logs = record({"game_logging": 1, "game_log_version": version}, 90, False, True)
        (FOLDER / f"version-{version}.rcg.gz").write_bytes(gzip.compress(logs[".rcg"], mtime=0))
        (FOLDER / f"version-{version}.kwy").write_bytes(logs[".kwy"])
