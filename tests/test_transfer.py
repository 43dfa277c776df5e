from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import keepaway
import naive
from helpers import ROOT, command, compiled
from keepaway.learning.agent import end_episode
from keepaway.learning.assembly import Policy, Rates, assemble, learned
from keepaway.learning.methods import LEARNED
from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.qfile import save_q
from keepaway.learning.tables.tiles import evaluate
from keepaway.learning.tables.tiling import Tiling
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.transfer import starts
from keepaway.learning.transfer.mappings import named_mapping, read_mapping
from keepaway.learning.transfer.tied import tied
from keepaway.rcss.game import Field, Task
from scenes import decide, scatter, scene_of, values_of

SMALL, MIDDLE, LARGE = Task(3, 2), Task(4, 3), Task(5, 4)


def blank(task, **tiling):
    return Layer.blank(task, Tiling(**tiling), Field(), task.keepers)


def noisy(layer):
    return replace(layer, table=np.random.default_rng(0).random(layer.table.shape, np.float32))


SOURCE = ValueFunction(SMALL, (noisy(blank(SMALL)),))
TIED = tied(starts.prior(blank(MIDDLE), SOURCE, named_mapping("all", MIDDLE, SMALL)), Field(), 0.3)
BASELINE = ValueFunction(MIDDLE, (blank(MIDDLE), noisy(TIED[2])))
CHAINED = ValueFunction(MIDDLE, tuple(map(noisy, TIED[:2] + TIED[3:])))


def source_values(source, position, instance):
    """Q' from scratch: the keepers' mean, for those players alone."""
    holder, mates, takers = position
    alone = holder, [mates[i] for i in instance.mates], [takers[i] for i in instance.takers]
    return np.mean([values_of(source, alone, keeper) for keeper in range(source.learners)], axis=0)


@pytest.mark.parametrize(("target", "source"), [(MIDDLE, SOURCE), (LARGE, CHAINED)])
def test_advice_and_prior_read_the_source_at_every_instance(target, source):
    mapping, position = (
        named_mapping("all", target, source.task, "own"),
        scatter(np.random.default_rng(1), target),
    )
    expected = [source_values(source, position, instance) for instance in mapping.instances]
    tiles = assemble(Policy(LEARNED, None, starts.advisor(source, mapping)), target, 0).source
    compiled(evaluate)(tiles, 0, scene_of(*position))
    assert tiles.values == pytest.approx(np.array(expected), rel=1e-5)

    containing = [[] for _ in range(target.keepers)]
    for instance, values in zip(mapping.instances, expected, strict=True):
        for action, value in zip(instance.actions, values, strict=True):
            containing[action].append(value)
    prior = ValueFunction(target, starts.prior(blank(target), source, mapping))
    assert values_of(prior, position) == pytest.approx(list(map(np.mean, containing)), rel=1e-5)


def test_reuse_gives_the_further_pass_the_last_source_pass():
    mapping, position = (
        named_mapping("single", MIDDLE, SMALL, "own"),
        scatter(np.random.default_rng(2), MIDDLE),
    )
    q = ValueFunction(MIDDLE, starts.prior(blank(MIDDLE), SOURCE, mapping))
    expected = source_values(SOURCE, position, mapping.instances[0])[[0, 1, 2, 2]]
    assert values_of(q, position) == pytest.approx(expected, rel=1e-5)


def test_copy_gives_further_players_the_last_source_players_role():
    (copied,) = starts.copy(blank(MIDDLE), SOURCE, named_mapping("single", MIDDLE, SMALL))
    variables = [0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7, 8, 8, 9, 10, 10, 11, 12, 12]
    expected = SOURCE.layers[0].table.mean(axis=0)[variables][:, [0, 1, 2, 2]]
    assert all(np.array_equal(table, expected) for table in copied.table)


def test_a_sources_baseline_favours_no_action():
    mapping, position = (
        named_mapping("nearest", LARGE, MIDDLE),
        scatter(np.random.default_rng(0), LARGE),
    )
    prior = ValueFunction(LARGE, starts.prior(blank(LARGE), BASELINE, mapping))
    hold, *passes = values_of(prior, position)
    assert passes == pytest.approx([hold] * 4) and hold > 1


def test_copy_resamples_a_source_with_other_tiles():
    same, finer = (
        ValueFunction(MIDDLE, starts.copy(layer, SOURCE, named_mapping("single", MIDDLE, SMALL)))
        for layer in (blank(MIDDLE), blank(MIDDLE, tile_metres=1.5, tile_degrees=5))
    )
    position = scatter(np.random.default_rng(3), MIDDLE)
    assert values_of(finer, position) == pytest.approx(values_of(same, position))


def test_tied_learning_spreads_to_other_actions_and_leaves_the_source_alone():
    layers = starts.prior(blank(MIDDLE), SOURCE, named_mapping("all", MIDDLE, SMALL))
    q, position = (
        ValueFunction(MIDDLE, tied(layers, Field(), 0.3)),
        scatter(np.random.default_rng(4), MIDDLE),
    )
    agent = assemble(Policy(LEARNED, q, None, Rates(0.1)), MIDDLE, 0)
    decide(agent, 0, scene_of(*position), 0)
    compiled(end_episode)(agent, 100, True)
    after = learned(q, agent)
    assert (values_of(after, position) > values_of(q, position) + 5).all()
    assert np.array_equal(after.layers[1].table, q.layers[1].table)


@pytest.mark.parametrize("method", ["advice", "copy", "reuse", "prior", "tied"])
def test_every_method_chains_and_its_file_stands_alone(method, source):
    middle = keepaway.train(
        "4v3", backend="sim", hours=0.5, method=method, source=source, trace_decay=0.3
    )
    large = keepaway.train("5v4", backend="sim", hours=0.5, method=method, source=middle.folder)
    middle.weights.unlink()
    q = keepaway.load_q(large.weights)
    save_q(Path("zeros.npz"), ValueFunction(LARGE, (blank(LARGE),)))
    own, untaught = (
        keepaway.evaluate("5v4", path, backend="sim", episodes=2000).mean_hold_seconds
        for path in (large.weights, "zeros.npz")
    )
    assert (q.task, q.origin.hours) == (LARGE, 4)
    assert own > 1.1 * untaught


def test_a_q_file_plays_with_the_advice_that_its_keepers_still_took():
    run = keepaway.train("5v4", backend="sim", hours=1, source="best-3v2")
    frozen = keepaway.evaluate("5v4", run.weights, backend="sim", hours=3)
    assert frozen.record["advice_rate"] > 0.9
    assert frozen.mean_hold_seconds > 0.93 * run.mean_hold_seconds


def test_copied_states_reach_through_a_chain_of_sources():
    """Each layer reads the gaps and angles of the target's own state."""
    mapping, position = (
        named_mapping("all", LARGE, MIDDLE),
        scatter(np.random.default_rng(6), LARGE),
    )
    state, everyone = np.array(naive.state(*position)), (0, 1, 2, 3)
    q = ValueFunction(LARGE, starts.prior(blank(LARGE), CHAINED, mapping))
    assert {each.watched for layer in q.layers for each in layer.instances} == {everyone}
    save_q(Path("q.npz"), q)
    tiles = assemble(Policy(LEARNED, keepaway.load_q("q.npz")), LARGE, 0).q
    compiled(evaluate)(tiles, 0, scene_of(*position))
    instances = [each for layer in q.layers for each in layer.instances]
    for instance, term, read in zip(instances, tiles.terms, tiles.states, strict=True):
        mates, end = np.array(instance.mates), term["variables"]
        assert read[end - 2 * len(mates) : end] == pytest.approx(
            state[[*17 + mates, *21 + mates]], abs=1e-5
        )


def test_the_reading_is_an_option_of_a_mapping():
    def rows(**options):
        run = keepaway.train("4v3", backend="sim", episodes=50, source="best-3v2", **options)
        return run.episodes.ends.tolist()

    own = ROOT / "mappings/4v3-from-3v2-own.toml"
    assert rows() == rows(mapping=ROOT / "mappings/4v3-from-3v2.toml") != rows(states="own")
    assert rows(mapping=own) == rows(mapping="all", states="own") != rows(mapping="all")
    with pytest.raises(keepaway.InputError, match="its states are own"):
        rows(mapping=own, states="copied")


@pytest.mark.parametrize("is_stated", [True, False])
def test_keepers_who_learned_nothing_do_not_count(is_stated):
    (layer,) = SOURCE.layers
    table = layer.table.copy()
    table[2] = 7 * is_stated  # Weight copying leaves them a table that is not blank.
    save_q(Path("q.npz"), ValueFunction(SMALL, (replace(layer, table=table),), (2,)))
    if not is_stated:
        arrays = dict(np.load("q.npz"))
        np.savez("q.npz", **arrays | {"header": str(arrays["header"]).replace("untrained", "x")})
    q, expected = keepaway.load_q("q.npz"), table[:2].mean(axis=0)
    assert np.array_equal(q.mean().layers[0].table[0], expected)
    assert np.array_equal(q.for_whole_team().layers[0].table, [*table[:2], expected])


@pytest.mark.parametrize(
    ("name", "count", "arguments"),
    [
        ("4v3-from-3v2", 3, ["4v3", "3v2"]),
        ("5v4-from-3v2", 6, ["5v4", "3v2"]),
        ("5v4-from-4v3", 4, ["5v4", "4v3"]),
        ("4v3-from-3v2-single", 1, ["4v3", "3v2", "--single"]),
        ("4v3-from-3v2-all", 9, ["4v3", "3v2", "--all"]),
        ("4v3-from-3v2-own", 9, ["4v3", "3v2", "--all", "--own"]),
    ],
)
def test_the_mapping_files_are_what_the_command_prints(name, count, arguments, capsys):
    path = ROOT / "mappings" / f"{name}.toml"
    assert command("mapping", *arguments) == 0
    assert capsys.readouterr().out == path.read_text()
    assert len(read_mapping(path).instances) == count


def test_the_largest_tasks_run(source):
    for task in ("8v7", "11v11", "3v11", "11v2"):
        assert (
            keepaway.train(task, backend="sim", episodes=3, source=source).record["advice_taken"]
            > 0
        )


@pytest.mark.parametrize("task", ["3v2", "4v3"])
def test_the_shipped_keepers_beat_the_hand_coded_ones(task):
    best, hand = (
        keepaway.evaluate(task, name, backend="sim", hours=4) for name in (f"best-{task}", "hand")
    )
    assert best.mean_hold_seconds > 1.2 * hand.mean_hold_seconds
