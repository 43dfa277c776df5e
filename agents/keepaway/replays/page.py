"""The replay page."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from keepaway.core.errors import InputError
from keepaway.core.files import read_json
from keepaway.pages.rendering import render_page
from keepaway.rcss.logs.kwy import EpisodeLog, read_kwy
from keepaway.rcss.logs.rcg import Clip, GameLog
from keepaway.replays.packing import PackedEpisode
from keepaway.runs.folder import EPISODES, FORMAT, RECORD, is_replay_name, replay_files

_AT_EACH_END = 3


def replay_page(title: str, details: str, log: GameLog, episodes: Sequence[PackedEpisode]) -> str:
    size = [log.field.length, log.field.width]
    index = {"field": size, "episodes": [episode.summary for episode in episodes]}
    return render_page(
        "replay", title=title, details=details, teams=log.teams, index=index, episodes=episodes
    )


def episode_log_of(path: Path) -> EpisodeLog | None:
    """A server names its two logs alike, and a run folder has its own names."""
    stem = path.name.removesuffix(".gz").removesuffix(".rcg")
    names = [f"{stem}.kwy", f"{stem}.kwy.gz", *[EPISODES] * is_replay_name(path.name)]
    return next((read_kwy(kwy) for kwy in map(path.with_name, names) if kwy.exists()), None)


def describe_run(log: Path) -> tuple[str, str]:
    """A title and details. The title holds no more of the path than is needed to tell."""
    if not is_replay_name(log.name):
        return log.name, ""
    folder = log.resolve().parent
    with suppress(InputError, KeyError):
        run = read_json(folder / RECORD, 1, FORMAT, InputError())
        player = Path(run.get("policy") or run.get("rule") or run["method"]).name
        return folder.name, f"{run['task']} with {player}, on {run['backend']}, seed {run['seed']}"
    return folder.name, ""


def early_and_late(folder: Path) -> dict[str, str]:
    """Pages of a run's first and last recorded episodes, by their titles."""
    if not (paths := replay_files(folder)):
        return {}
    first, last, rows = GameLog(paths[0]), GameLog(paths[-1]), episode_log_of(paths[0])

    def packed(log: GameLog, clips: Iterable[Clip]) -> list[PackedEpisode]:
        return [PackedEpisode.of(clip, log.field, rows) for clip in clips]

    early = packed(first, islice(first.clips(), _AT_EACH_END))
    later = (clip for clip in last.clips() if clip.number > early[-1].summary["number"])
    parts = {"Early play": early, "Late play": packed(last, deque(later, _AT_EACH_END))}
    return {title: replay_page(title, "", first, own) for title, own in parts.items() if own}
