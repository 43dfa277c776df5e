"""The mean hold time of episodes from several games, with its standard error."""

import numpy as np

from keepaway.rcss.logs.kwy import EpisodeLog

_FEWEST_EPISODES = 200


class Sample:
    def __init__(self) -> None:
        self.seconds, self.went_out = np.zeros(0), np.zeros(0)

    def add(self, log: EpisodeLog) -> None:
        self.seconds = np.append(self.seconds, log.hold_seconds)
        self.went_out = np.append(self.went_out, log.went_out)

    @property
    def error(self) -> float:
        return float(self.seconds.std(ddof=1) / np.sqrt(len(self.seconds)))

    def is_within(self, share: float) -> bool:
        return len(self.seconds) >= _FEWEST_EPISODES and self.error < share * self.seconds.mean()

    def __str__(self) -> str:
        hold = f"{self.seconds.mean():.2f} ± {self.error:.2f}"
        return f"{hold} | {self.went_out.mean():.0%} | {len(self.seconds):,}"
