"""What our players and our results need of a server."""

from keepaway.core.errors import InputError
from keepaway.rcss.game import Field, Game, Side, Task, Vision
from keepaway.rcss.parameters import KEEPAWAY_RULES, PHYSICS, Options, field_of

# Up to 17 there is no protocol 18, and 18.0 shows the normal view in every cycle.
OLDEST_SERVER = 18, 1
NEEDS_NEWER_SERVER = "install rcssserver 18.1 or later"

# Each of these would stop play, or change the play mode.
_REFEREES: Options = {"auto_mode": 0, "coach": 0, "illegal_defense_number": 0}
_OFF_IF_NEGATIVE = ("half_time", "stamina_capacity")


def check_parameters(parameters: Options, server: object) -> None:
    """Refuse a server by all that is wrong with it at once."""
    if "catch_probability" in parameters and "min_catch_angle" not in parameters:  # New in 17.
        raise InputError(f"{server} is rcssserver 16 or older: {NEEDS_NEWER_SERVER}")
    found = {**parameters, "keepaway": parameters.get("keepaway", 0)}
    found |= {name: -1 for name in _OFF_IF_NEGATIVE if found.get(name, -1) < 0}
    needed = {**KEEPAWAY_RULES, **_REFEREES, **PHYSICS}
    if found.get("visible_angle") != 90:
        needed["visible_angle"] = 360
    if wrong := [name for name, value in needed.items() if found.get(name, value) != value]:
        faults = ", ".join(f"{name}={found[name]:g}" for name in wrong)
        options = " ".join(f"server::{name}={needed[name]:g}" for name in wrong)
        raise InputError(
            f"{server} is not set up for Keepaway, with {faults}: start it with {options}"
        )


def game_of(parameters: Options, task: Task, side: Side) -> Game:
    """The game that a server with these parameters offers to one side."""
    vision: Vision = "90" if parameters.get("visible_angle") == 90 else "360"
    if parameters.get("fullstate_l" if side == "keepers" else "fullstate_r"):
        vision = "exact"
    return Game(task, Field.parse(str(field_of(parameters))), vision)
