"""Who hears what was said: each player its own words, one team-mate's and one opponent's."""

import cmath
import math
import random
from collections.abc import Mapping

from keepaway.rcss.logs.rcg import Frame
from keepaway.rcss.parameters import AUDIO_CUT_DIST


def hearsay(
    said: Mapping[int, bytes], frame: Frame, chance: random.Random
) -> dict[int, list[bytes]]:
    """The `hear` messages for each player, given each speaker's words. Both are by index."""
    poses, keepers = [*frame.keepers.values(), *frame.takers.values()], len(frame.keepers)
    heard: dict[int, list[bytes]] = {}
    for listener, pose in enumerate(poses):
        voices = {"self": (listener, b"self")} if listener in said else {}
        for speaker in chance.sample(list(said), len(said)):
            offset = poses[speaker].pos - pose.pos
            if speaker != listener and abs(offset) <= AUDIO_CUT_DIST:
                direction = math.remainder(math.degrees(cmath.phase(offset)) - pose.body, 360)
                if (speaker < keepers) == (listener < keepers):
                    number = speaker + 1 - (0 if speaker < keepers else keepers)
                    voices["our"] = speaker, b"%d our %d" % (direction, number)
                else:
                    voices["opp"] = speaker, b"%d opp" % direction
        heard[listener] = [
            b'(hear %d %b "%b")\0' % (frame.time, who, said[speaker])
            for speaker, who in voices.values()
        ]
    return heard
