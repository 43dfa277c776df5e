"""The built-in rules. They are written as users' rules are, and so serve as examples."""

import math

from keepaway.core.compiled import kernel
from keepaway.decisions.pending import HOLD, NO_INSTANCE
from keepaway.learning.rules.situation import Advice, Situation

_HALF_PATIENCE_HOURS = 0.7


def epsilon_greedy(now: Situation, patience: float = 0.0) -> int:
    """Holding comes to seem `patience` cycles better, when choosing.

    A sum over variables values holding by the mean pass, though the best one will follow. So as
    it learns it undervalues holding, and passes too early.
    """
    now.values[HOLD] += patience * now.hours / (now.hours + _HALF_PATIENCE_HOURS)
    return now.epsilon_greedy()


def epsilon_advice(now: Situation, scale: float = 1.0, mean: bool = False) -> int:
    """Algorithm 1 of Partalas, Tsoumakas, Tzevanidis and Vlahavas (2009)."""
    if now.explores():
        return now.random_action()
    own = now.greedy()
    action, value, instance = mean_advice(now) if mean else now.advice()
    if instance != NO_INSTANCE and scale * value - now.values[own] > now.values[action]:
        return now.follow(action, instance)
    return own


@kernel
def mean_advice(now: Situation) -> Advice:
    """The action with the largest mean Q' over the instances that contain it, and its keenest."""
    best = Advice(HOLD, 0.0, NO_INSTANCE)
    for action in range(len(now.values)):
        total, count, keenest, most = 0.0, 0, NO_INSTANCE, 0.0
        for instance in range(now.target_actions.shape[0]):
            for own in range(now.target_actions.shape[1]):
                if now.target_actions[instance, own] == action:
                    value = now.source_values[instance, own]
                    total, count = total + value, count + 1
                    if value > most:
                        keenest, most = instance, value
        if count and total / count > best.value:
            best = Advice(action, total / count, keenest)
    return best


def value_bonus(now: Situation, bonus: float = 10.0) -> int:
    """Taylor and Stone (2007): the advised action seems `bonus` cycles better, when choosing."""
    if now.explores():
        return now.random_action()
    action, _, instance = now.advice()
    if instance == NO_INSTANCE:
        return now.greedy()
    now.values[action] += bonus
    chosen = now.greedy()
    return now.follow(action, instance) if chosen == action else chosen


class ExtraAction:
    """Taylor and Stone (2007): Q's last action is to do as advised. At first it is forced."""

    def __init__(self, forced_episodes: int = 10) -> None:
        self.forced_episodes = forced_episodes
        self.episodes = 0

    def choose(self, now: Situation) -> int:
        extra = len(now.values) - 1
        is_forced = now.learning and self.episodes < self.forced_episodes
        chosen = extra if is_forced else now.epsilon_greedy()
        if chosen != extra:
            return chosen
        action, _, instance = now.advice()
        return now.follow(action, instance, extra)

    def end(self, now: Situation) -> None:
        self.episodes += 1


class PolicyReuse:
    """Fernández, García and Veloso (2010). It is a way to explore, so a frozen keeper is greedy."""

    def __init__(self, psi: float = 1.0, decay: float = 0.95, sharpening: float = 0.0005) -> None:
        self.psi, self.decay, self.sharpening = psi, decay, sharpening
        self.reuse_mean, self.reuse_episodes = 0.0, 0
        self.own_mean, self.own_episodes = 0.0, 0
        self.reuses, self.earned = False, 0.0

    def choose(self, now: Situation) -> int:
        if now.step == 0:
            sharpness = self.sharpening * (self.reuse_episodes + self.own_episodes)
            # The softmax of two, in a form that cannot overflow.
            chance = (1 + math.tanh(sharpness * (self.reuse_mean - self.own_mean) / 2)) / 2
            self.reuses, self.earned = now.learning and now.random() < chance, 0.0
        self.earned += now.reward
        if self.reuses and now.random() < self.psi * math.pow(self.decay, float(now.step)):
            action, _, instance = now.advice()
            if instance != NO_INSTANCE:
                return now.follow(action, instance)
        return now.epsilon_greedy()

    def end(self, now: Situation) -> None:
        earned = self.earned + now.reward
        if self.reuses:
            self.reuse_episodes += 1
            self.reuse_mean += (earned - self.reuse_mean) / self.reuse_episodes
        else:
            self.own_episodes += 1
            self.own_mean += (earned - self.own_mean) / self.own_episodes


class Shaping:
    """Ng, Harada and Russell (1999). The potential is the largest Q', scaled, and 0 at the end."""

    def __init__(self, scale: float = 0.3) -> None:
        self.scale = scale
        self.potential = 0.0

    def shape(self, now: Situation) -> float:
        before = self.potential
        self.potential = 0.0 if now.lost else self.scale * now.advice().value
        return self.potential - before
