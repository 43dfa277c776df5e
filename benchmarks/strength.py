"""Hold time of our players against each other, on the real server, the mock and sim.

Each GAME is TASK,FIELD,POLICY[,VISION[,TAKERS]].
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
_EPISODES = {"rcssserver": 100, "mock": 400, "sim": 1000}


def play(game: str, backend: str, options: argparse.Namespace) -> Sample:
    task, field, policy, *rest = game.split(",")
    others = dict(zip(("vision", "takers"), rest, strict=False))
    sample, seed = Sample(), _LAST_TUNING_SEED
    while not sample.is_within(options.sim_error if backend == "sim" else options.error):
        seed += 1
        with tempfile.TemporaryDirectory() as out:
            run = keepaway.evaluate(
                task,
                policy,
                backend=backend,
                field=field,
                seed=seed,
                episodes=_EPISODES[backend],
                record="none",
                out=out,
                **others,
            )
            sample.add(run.episodes)
    return sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path, help="an installed rcssserver")
    parser.add_argument("games", nargs="*", metavar="GAME", default=GAMES)
    parser.add_argument("--error", type=float, default=0.02, help="the standard error to reach")
    parser.add_argument("--sim-error", type=float, default=0.005, help="likewise, on sim")
    parser.add_argument("--backends", nargs="+", choices=_EPISODES, default=list(_EPISODES))
    options = parser.parse_args()
    os.environ["RCSSSERVER"] = str(options.server.absolute())
    print("| Game |", *(f"{backend} | Out | Episodes |" for backend in options.backends))
    for game in options.games:
        print(
            f"| {game} |",
            *(f"{play(game, backend, options)} |" for backend in options.backends),
            flush=True,
        )


if __name__ == "__main__":
    main()
