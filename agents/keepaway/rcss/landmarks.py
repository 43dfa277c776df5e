"""The flags and lines of the pitch. The y axis points to its bottom."""

import numpy as np

HALF_PITCH_LENGTH = 52.5
HALF_PITCH_WIDTH = 34.0


def _flags() -> dict[str, complex]:
    ends, edges = {"r": 1, "l": -1}, {"t": -1, "b": 1}
    flags = {"f c": 0j}
    for edge, y in edges.items():
        beyond = y * (HALF_PITCH_WIDTH + 5)
        flags[f"f c {edge}"] = complex(0, y * HALF_PITCH_WIDTH)
        flags[f"f {edge} 0"] = complex(0, beyond)
        for end, x in ends.items():
            flags[f"f {end} {edge}"] = complex(x * HALF_PITCH_LENGTH, y * HALF_PITCH_WIDTH)
            flags[f"f g {end} {edge}"] = complex(x * HALF_PITCH_LENGTH, y * 7.01)
            flags[f"f p {end} {edge}"] = complex(x * 36, y * 20.16)
            for metres in (10, 20, 30, 40, 50):
                flags[f"f {edge} {end} {metres}"] = complex(x * metres, beyond)
            for metres in (10, 20, 30):
                flags[f"f {end} {edge} {metres}"] = complex(x * (HALF_PITCH_LENGTH + 5), y * metres)
    for end, x in ends.items():
        flags[f"g {end}"] = complex(x * HALF_PITCH_LENGTH, 0)
        flags[f"f p {end} c"] = complex(x * 36, 0)
        flags[f"f {end} 0"] = complex(x * (HALF_PITCH_LENGTH + 5), 0)
    return flags


FLAGS = _flags()
CENTRE_FLAG = 0
FLAG_POSITIONS = np.array(list(FLAGS.values()))
# A name is at most eight bytes, so it packs into one number, first letter lowest.
FLAG_CODES = np.array([int.from_bytes(name.encode(), "little") for name in FLAGS])

# In the order of their outward directions: 0, 90, 180 and 270 degrees.
LINE_LETTERS = b"rblt"
