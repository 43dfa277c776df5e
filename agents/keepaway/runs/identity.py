"""What makes two runs the same game, the same row of a table, and the same trial.

`report`, `compare`, `--resume` and the trial cache all ask here. The answer follows from the roles
that the settings declare, so a new setting counts without being named.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from keepaway.core.digests import digest
from keepaway.core.options import Role, option_of
from keepaway.runs.settings import Settings


def settings_in_role(*roles: Role) -> list[str]:
    return [name for name, field in Settings.model_fields.items() if option_of(field).role in roles]


@dataclass(frozen=True)
class Identity:
    settings: Settings
    # Both are by the setting that names a file. Files may move, but not change.
    contents: Mapping[str, str]
    recipes: Mapping[str, str]  # Of Q files: the same for those that differ only in their seeds.

    def _values(self, *roles: Role) -> dict[str, Any]:
        stored = self.settings.stored()
        return {name: stored[name] for name in settings_in_role(*roles)}

    @property
    def game(self) -> dict[str, Any]:
        return self._values("game") | {
            name: self.contents[name] for name in self.contents.keys() & settings_in_role("game")
        }

    @property
    def budget(self) -> dict[str, Any]:
        return self._values("budget")

    @property
    def row(self) -> dict[str, Any]:
        """Runs that agree in this, and in their budgets, are seeds of one another."""
        return self._values("game", "row") | {**self.contents, **self.recipes}

    @property
    def trial(self) -> dict[str, Any]:
        """Runs that agree in this play alike, for as long as both play."""
        return self._values("game", "row", "seed") | dict(self.contents)

    def recipe(self, cycles: int, *, is_whole: bool) -> str:
        """For the Q file of this run."""
        return digest(self.row, self.budget if is_whole and any(self.budget.values()) else cycles)

    def changes_from(self, old: Identity) -> list[str]:
        before, now = old.trial, self.trial
        return [
            f"the {name} holds something else"
            if name in self.contents.keys() & old.contents.keys()
            else f"{name} was {old.shown(name)}, now {self.shown(name)}"
            for name in sorted(before.keys() | now.keys())
            if before.get(name) != now.get(name)
        ]

    def shown(self, name: str) -> str:
        value = self.settings.stored()[name]
        return (
            "unset" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
        )
