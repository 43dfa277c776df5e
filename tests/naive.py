"""Slow, obvious versions of the compiled learning code."""

import cmath
import math
from collections import defaultdict


def state(holder, mates, takers):
    mates = sorted(mates, key=lambda mate: abs(mate - holder))
    takers = sorted(takers, key=lambda taker: abs(taker - holder))

    def angle(mate, taker):
        return abs(math.degrees(cmath.phase((mate - holder) / (taker - holder))))

    return [
        abs(holder),
        *(abs(player - holder) for player in mates + takers),
        *(abs(player) for player in mates + takers),
        *(min(abs(mate - taker) for taker in takers) for mate in mates),
        *(min(angle(mate, taker) for taker in takers) for mate in mates),
    ]


def tiles(variables, mates, tilings=32, metres=3, degrees=10):
    """One tile from each of the evenly offset tilings of each variable."""
    widths = [metres] * (len(variables) - mates) + [degrees] * mates
    return [
        (variable, tiling, math.floor(value / width + tiling / tilings))
        for variable, (value, width) in enumerate(zip(variables, widths, strict=True))
        for tiling in range(tilings)
    ]


class Sarsa:
    """Linear SARSA(λ) with replacing traces, as in Sutton and Barto (1998), figure 8.8."""

    def __init__(self, actions, alpha, trace_decay):
        self.actions, self.alpha, self.trace_decay = actions, alpha, trace_decay
        self.weights, self.traces = defaultdict(float), {}

    def value(self, active, action):
        return sum(self.weights[tile, action] for tile in active)

    def update(self, active, action, target):
        error = target - self.value(active, action)
        for tile in active:
            for other in range(self.actions):
                self.traces[tile, other] = float(other == action)
        for key, trace in self.traces.items():
            self.weights[key] += self.alpha / len(active) * error * trace
            self.traces[key] *= self.trace_decay


class LayeredSarsa:
    """The same for a sum of layers. A weight's trace is its share of the action's value."""

    def __init__(self, layers, alpha, trace_decay):
        self.layers, self.alpha, self.trace_decay = layers, alpha, trace_decay
        self.weights, self.traces = defaultdict(float), {}

    def features(self, position, action):
        """Each active weight, its share of the value, and its share of the step."""
        holder, mates, takers = position
        for number, layer in enumerate(self.layers):
            for instance, mix in zip(layer.instances, layer.mix, strict=True):
                variables = state(holder, [mates[rank] for rank in instance.mates], takers)
                active = tiles(variables, len(instance.mates), *layer.tiling.model_dump().values())
                for tile in active:
                    for own, share in enumerate(mix[action]):
                        yield (number, tile, own), share, share * layer.rate / len(active)

    def value(self, position, action):
        return sum(self.weights[key] * share for key, share, _ in self.features(position, action))

    def update(self, position, action, target):
        error, features = (
            target - self.value(position, action),
            list(self.features(position, action)),
        )
        self.traces |= {key: 0.0 for key, _, _ in features}
        for key, _, step in features:
            self.traces[key] += step
        for key, trace in self.traces.items():
            self.weights[key] += self.alpha * error * trace
            self.traces[key] *= self.trace_decay
