"""A value function as a picture: each action's Q against each variable."""

import math

import numpy as np
from matplotlib.figure import Figure

from keepaway.core.records import Floats
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.reports.charts import look_of
from keepaway.reports.figures import pen_of, styled
from keepaway.reports.tables import printable

_POINTS = 120


def draw_values(q: ValueFunction, states: Floats, name: str) -> Figure:
    """Each variable in turn runs over its range in `states`, with the rest at their medians."""
    task = q.task
    columns = math.ceil(math.sqrt(task.variables))
    rows = math.ceil(task.variables / columns)
    low, middle, high = np.percentile(states, [1, 50, 99], axis=0)
    with styled():
        figure = Figure((1 + 2.5 * columns, 1 + 2.1 * rows), layout="constrained")
        grid = figure.subplots(rows, columns, sharey=True)
        for variable, label in enumerate(task.variable_names):
            axes, varied = grid.flat[variable], np.tile(middle, (_POINTS, 1))
            varied[:, variable] = np.linspace(low[variable], high[variable], _POINTS)
            for action, values in enumerate(q.values(varied).T):
                axes.plot(varied[:, variable], values, linewidth=1.3, **pen_of(look_of(action)))
            axes.set_xlabel(f"{label} ({'m' if variable < task.layout.angles else '°'})")
        for axes in grid.flat[task.variables :]:
            axes.remove()
        figure.suptitle(
            f"{printable(name)}: Q in {task}, with the other variables at their medians"
        )
        figure.supylabel("Q (cycles)")
        figure.legend(
            grid.flat[0].lines, task.action_names, loc="outside lower center", ncols=columns
        )
    return figure
