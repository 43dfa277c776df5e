"""Hold time of our players against each other, on the real server, the mock and sim.

Each GAME is TASK,FIELD,POLICY[,VISION].
"""

import argparse
import os
import tempfile
from pathlib import Path

import keepaway
from summary import Sample

GAMES = [
    *(
        f"{task},25,{policy}"
        for task in ("3v2", "4v3", "5v4")
        for policy in ("hold", "random", "hand")
    ),
    "3v2,25,best-3v2",
    "4v3,25,best-4v3",
    # Neither the skills nor the simulator were tuned on these.
    *(f"6v4,32x27,{policy}" for policy in ("hold", "random", "hand")),
    "4v3,28x22,best-4v3",
    "4v3,25,hand,90",
    "4v3,25,hand,exact",
]
_LAST_TUNING_SEED = 100
_SIM_ERROR = 0.005
_EPISODES = {"rcssserver": 400, "mock": 400, "sim": 10_000}


def play(game: str, backend: str, error: float) -> Sample:
    task, field, policy, vision = [*game.split(","), "360"][:4]
    sample, seed = Sample(), _LAST_TUNING_SEED
    while not sample.is_within(_SIM_ERROR if backend == "sim" else error):
        seed += 1
        with tempfile.TemporaryDirectory() as out:
            run = keepaway.evaluate(
                task,
                policy,
                backend=backend,
                field=field,
                vision=vision,
                seed=seed,
                episodes=_EPISODES[backend],
                record="none",
                out=out,
            )
            sample.add(run.episodes)
    return sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path, help="an installed rcssserver")
    parser.add_argument("games", nargs="*", metavar="GAME", default=GAMES)
    parser.add_argument("--error", type=float, default=0.02, help="the standard error to reach")
    parser.add_argument("--backends", nargs="+", choices=_EPISODES, default=list(_EPISODES))
    options = parser.parse_args()
    os.environ["RCSSSERVER"] = str(options.server.absolute())
    print("| Game |", *(f"{backend} | Out | Episodes |" for backend in options.backends))
    for game in options.games:
        print(
            f"| {game} |",
            *(f"{play(game, backend, options.error)} |" for backend in options.backends),
            flush=True,
        )


if __name__ == "__main__":
    main()
