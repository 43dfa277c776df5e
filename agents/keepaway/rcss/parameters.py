"""The parameters of rcssserver 19 that Keepaway depends on."""

import re
from collections.abc import Mapping

from keepaway.rcss.game import Field, Game

type Options = Mapping[str, float]

PROTOCOL = 18
LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 6000
MAX_MESSAGE = 8192
PATIENCE_SECONDS = 1.25  # How long a synchronous server waits for a player.

BALL_SIZE = 0.085
BALL_DECAY = 0.94
BALL_SPEED_MAX = 3.0
BALL_ACCEL_MAX = 2.7
BALL_RAND = 0.05
PLAYER_SIZE = 0.3
PLAYER_DECAY = 0.4
PLAYER_SPEED_MAX = 1.05
PLAYER_RAND = 0.1
INERTIA_MOMENT = 5.0
MAX_POWER = 100.0
MAX_NECK = 90.0
DASH_POWER_RATE = 0.006
SIDE_DASH_RATE = 0.4
BACK_DASH_RATE = 0.7
KICK_POWER_RATE = 0.027
KICK_RAND = 0.1
KICKABLE_MARGIN = 0.7
VISIBLE_DISTANCE = 3.0
QUANTIZE_STEP = 0.1
QUANTIZE_STEP_LANDMARK = 0.01
AUDIO_CUT_DIST = 50.0
SAY_MSG_SIZE = 10

STAMINA_MAX = 8000.0
STAMINA_INC_MAX = 3500.0
EXTRA_STAMINA = 50.0
TIRED_SHARE = 0.3
RESTED_SHARE = 0.6
EFFORT_MIN, EFFORT_DEC, EFFORT_INC = 0.6, 0.005, 0.01
RECOVER_MIN, RECOVER_DEC = 0.5, 0.002

TOUCHING = PLAYER_SIZE + BALL_SIZE
KICKABLE = TOUCHING + KICKABLE_MARGIN

# Our players' skills, the simulator and so every result rely on these values.
PHYSICS: Options = {
    "back_dash_rate": BACK_DASH_RATE,
    "ball_accel_max": BALL_ACCEL_MAX,
    "ball_decay": BALL_DECAY,
    "ball_rand": BALL_RAND,
    "ball_size": BALL_SIZE,
    "ball_speed_max": BALL_SPEED_MAX,
    "dash_angle_step": 1,
    "dash_power_rate": DASH_POWER_RATE,
    "effort_dec": EFFORT_DEC,
    "effort_dec_thr": TIRED_SHARE,
    "effort_inc": EFFORT_INC,
    "effort_inc_thr": RESTED_SHARE,
    "effort_init": 1,
    "effort_min": EFFORT_MIN,
    "extra_stamina": EXTRA_STAMINA,
    "inertia_moment": INERTIA_MOMENT,
    "kick_power_rate": KICK_POWER_RATE,
    "kick_rand": KICK_RAND,
    "kickable_margin": KICKABLE_MARGIN,
    "max_dash_angle": 180,
    "max_dash_power": MAX_POWER,
    "maxmoment": 180,
    "maxneckang": MAX_NECK,
    "maxneckmoment": 180,
    "maxpower": MAX_POWER,
    "min_dash_angle": -180,
    "min_dash_power": 0,
    "minmoment": -180,
    "minneckang": -MAX_NECK,
    "minneckmoment": -180,
    "minpower": -MAX_POWER,
    "player_accel_max": 1,
    "player_decay": PLAYER_DECAY,
    "player_rand": PLAYER_RAND,
    "player_size": PLAYER_SIZE,
    "player_speed_max": PLAYER_SPEED_MAX,
    "quantize_step": QUANTIZE_STEP,
    "quantize_step_l": QUANTIZE_STEP_LANDMARK,
    "recover_dec": RECOVER_DEC,
    "recover_dec_thr": TIRED_SHARE,
    "recover_init": 1,
    "recover_min": RECOVER_MIN,
    "send_step": 150,
    "sense_body_step": 100,
    "side_dash_rate": SIDE_DASH_RATE,
    "simulator_step": 100,
    "slowness_on_top_for_left_team": 1,
    "slowness_on_top_for_right_team": 1,
    "stamina_max": STAMINA_MAX,
    "synch_offset": 60,
    "synch_see_offset": 0,
    "team_actuator_noise": 0,
    "visible_distance": VISIBLE_DISTANCE,
    "wind_force": 0,
    "wind_rand": 0,
    "wind_random": 0,
}
# The rules of Keepaway, whatever its field and its view.
KEEPAWAY_RULES: Options = {
    "keepaway": 1,
    "half_time": -1,
    "stamina_inc_max": STAMINA_INC_MAX,
    "use_offside": 0,
    "forbid_kick_off_offside": 0,
    # Both rules are younger than the benchmark, and disturb long episodes.
    "ball_stuck_area": 0,
    "stamina_capacity": -1,
}
# Clients read a player type by position.
_PLAYER_TYPE = """id player_speed_max stamina_inc_max player_decay inertia_moment dash_power_rate
player_size kickable_margin kick_rand extra_stamina effort_max effort_min"""


def keepaway_options(game: Game, *, real_time: bool = False) -> Options:
    """The standard Keepaway set-up."""
    return {
        **KEEPAWAY_RULES,
        "keepaway_length": game.field.length,
        "keepaway_width": game.field.width,
        "synch_mode": int(not real_time),
        "visible_angle": game.visible_angle,
        "fullstate_l": int(game.vision == "exact"),
        "fullstate_r": int(game.vision == "exact"),
    }


def format_parameters(kind: str, options: Options) -> str:
    """A `server_param`, `player_param` or `player_type` message."""
    return f"({kind} {''.join(f'({name} {value:g})' for name, value in options.items())})"


def parse_parameters(message: str) -> dict[str, float]:
    """The numeric parameters of such a message."""
    pairs = re.findall(r"\((\w+) (-?\d{1,12}(?:\.\d+)?(?:e[-+]\d\d)?)\)", message)
    return {name: float(value) for name, value in pairs}


def field_of(parameters: Mapping[str, float]) -> Field:
    return Field(parameters.get("keepaway_length", 20), parameters.get("keepaway_width", 20))


def announce(game: Game, *, real_time: bool = False) -> list[str]:
    """What our simulator tells a new client. Old clients fall back on old values for any gap."""
    server = {
        **PHYSICS,
        **keepaway_options(game, real_time=real_time),
        "audio_cut_dist": AUDIO_CUT_DIST,
        "hear_decay": 1,
        "hear_inc": 1,
        "hear_max": 1,
        "say_msg_size": SAY_MSG_SIZE,
    }
    known = {**server, "id": 0, "effort_max": 1}
    return [
        format_parameters("server_param", dict(sorted(server.items()))),
        format_parameters("player_param", {"player_types": 1}),
        format_parameters("player_type", {name: known[name] for name in _PLAYER_TYPE.split()}),
    ]
