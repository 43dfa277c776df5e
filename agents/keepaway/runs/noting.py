"""A cycle's decisions, as the notes of a game log."""

from dataclasses import replace

import numpy as np

from keepaway.backends.session import Session
from keepaway.core.records import Floats, as_array
from keepaway.decisions.pending import BY_ADVICE, REASONS, Decision
from keepaway.decisions.rewards import PASSING, POSITIONING
from keepaway.learning.assembly import Policy
from keepaway.learning.methods import LEARNED
from keepaway.rcss.game import Task
from keepaway.rcss.logs.notes import (
    DecisionNote,
    InstanceNote,
    SpotNote,
    format_decision,
    format_spot,
)

_MOST_INSTANCES = 12  # A large game has thousands.


def notes_at(time: int, game: Session, policy: Policy, task: Task) -> list[str]:
    """Q' is still that of the cycle's last passing decision, so only that one is noted."""
    notes = []
    for made in list(game.desk.made_at(time, PASSING))[-1:]:
        note = DecisionNote(
            keeper=made.player + 1,
            action=made.action,
            reason=REASONS[made.reason],
            instance=made.instance + 1 if made.reason == BY_ADVICE else 0,
            values=as_array(made.values)[: made.valued_actions].tolist(),
            mates=(as_array(made.mates)[: task.keepers - 1] + 1).tolist(),
        )
        notes += format_decision(_with_advice(note, made, game.agent.source.values, policy, task))
    if policy.positioning.policy == LEARNED:
        notes += [
            format_spot(SpotNote(made.player + 1, made.spot.real, made.spot.imag))
            for made in game.desk.made_at(time, POSITIONING)
        ]
    return notes


def _with_advice(
    note: DecisionNote, made: Decision, values: Floats, policy: Policy, task: Task
) -> DecisionNote:
    if not (policy.advisor and policy.rule):
        return note
    instances, takers = (
        policy.advisor.instances,
        (as_array(made.takers) - task.keepers + 1).tolist(),
    )
    keenest = np.argsort(-values.max(axis=1), kind="stable")[:_MOST_INSTANCES].tolist()
    if 0 < note.instance <= len(instances) and note.instance - 1 not in keenest:
        keenest[-1] = note.instance - 1
    parameters = policy.rule.parameters
    is_as_printed = policy.rule.name == "advice" and not parameters["mean"]
    return replace(
        note,
        instance_count=len(instances),
        scale=parameters["scale"] if is_as_printed else 0.0,
        instances=[
            InstanceNote(
                index + 1,
                [note.mates[rank] for rank in instances[index].mates],
                [takers[rank] for rank in instances[index].takers],
                values[index].tolist(),
            )
            for index in sorted(keenest)
        ],
    )
