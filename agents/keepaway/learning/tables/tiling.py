"""How finely a table divides each variable."""

import math
from typing import Annotated, Self

from pydantic import Field as Limits

from keepaway.core.options import Number, Option
from keepaway.core.validation import Checked
from keepaway.rcss.game import Field

MAX_TILINGS = 64


class Tiling(Checked):
    tilings: Annotated[
        int,
        Limits(ge=1, le=MAX_TILINGS),
        Number,
        Option("N", "For each variable.", only_with="learning"),
    ] = 32
    tile_metres: Annotated[
        float, Limits(ge=1, le=100), Number, Option("X", "A tile's width.", only_with="learning")
    ] = 3.0
    tile_degrees: Annotated[
        float, Limits(ge=2, le=180), Number, Option("X", "A tile's width.", only_with="learning")
    ] = 10.0

    @property
    def cells_per_metre(self) -> float:
        return self.tilings / self.tile_metres

    @property
    def cells_per_degree(self) -> float:
        return self.tilings / self.tile_degrees

    def widened(self, by_metres: float, by_degrees: float) -> Self:
        metres, degrees = self.tile_metres * by_metres, self.tile_degrees * by_degrees
        return self.model_copy(
            update={"tile_metres": min(metres, 100), "tile_degrees": min(degrees, 180)}
        )

    def cells(self, field: Field) -> int:
        diagonal = math.hypot(field.length, field.width)
        return 1 + int(max(diagonal * self.cells_per_metre, 180 * self.cells_per_degree))
