"""Learned positioning, takers to choose from, and the search that learns both."""

import copy
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import keepaway
from helpers import command, record, results, rows, started
from keepaway.backends.sim import SimSession
from keepaway.learning.assembly import assemble
from keepaway.learning.tactics import SKILLS, WEIGHTS
from keepaway.learning.takers import load_takers, save_takers
from keepaway.rcss.game import Task
from keepaway.runs.policy import prepare_policy
from keepaway.runs.settings import Settings

SMALL = {"population": 8, "candidate_hours": 0.01, "workers": 1}


def hold(policy, task="4v3", hours=2, **options):
    return keepaway.evaluate(
        task, policy, backend="sim", hours=hours, seed=7, **options
    ).mean_hold_seconds


def test_the_shipped_team_and_takers_are_stronger():
    best = hold("best-4v3")
    assert hold("team-4v3") > 2 * best > 2 * hold("best-4v3", takers="learned") / 0.8
    assert hold("team-4v3", field="30x22") > 1.5 * hold("best-4v3", field="30x22")
    assert hold("team-4v3", positioning="hand") < 1.2 * best


def test_learned_players_play_on_every_backend(backend):
    run = keepaway.evaluate("4v3", "team-4v3", takers="learned", backend=backend, hours=0.05)
    assert (run.record["takers"], run.record["positioning"]) == ("learned", "team-4v3")
    assert (run.record["cycles"], run.record["error_replies"]) == (1800, 0)
    assert run.record["episodes"] < 25


def test_learned_players_act_on_their_beliefs_alone():
    """Moving what a player does not sense in this cycle changes none of its commands."""
    values = {"task": "4v3", "backend": "sim", "policy": "team-4v3", "takers": "learned"}
    settings = Settings.check(values | {"learn": False})
    agent = assemble(prepare_policy(settings).policy, settings.game.task, 0)
    session, rng, compared = SimSession(settings.game, agent, 0), np.random.default_rng(0), [0, 0]
    for time in range(1, 300):
        twin = copy.deepcopy(session)
        ours, theirs = (each.snapshot()["match"][0] for each in (session, twin))
        theirs["world"]["players"]["body"]["pos"] += rng.normal(0, 3, 22)
        theirs["world"]["ball"]["pos"] += 1j * rng.normal(0, 3)
        session.advance(time, 1)
        twin.advance(time, 1)
        for player in range(7):
            saw = ours["players"]["percepts"][player]["sight_time"] == time - 1
            is_same = ours["players"]["commands"][player] == theirs["players"]["commands"][player]
            assert is_same or saw
            compared[int(saw)] += not is_same if saw else 1
    assert min(compared) > 500  # And those who saw it did act otherwise.


def test_a_mix_has_each_kind_for_whole_episodes():
    kinds = [1 / hold("hand", "3v2", 6, takers=name) for name in ("learned", "standard")]
    run = keepaway.evaluate("3v2", backend="sim", hours=6, takers=["Learned", "standard"])
    assert run.record["takers"] == "learned,standard"
    assert run.mean_hold_seconds == pytest.approx(np.mean(1 / np.array(kinds)), rel=0.12)
    assert kinds[0] > 1.3 * kinds[1]


@pytest.mark.parametrize("task", ["3v2", "4v3"])
def test_no_takers_let_a_keeper_hold_for_ever(task):
    save_takers(Path("markers.npz"), np.eye(WEIGHTS)[SKILLS + 3] * 100)  # They only like to mark.
    assert hold("hold", task, 0.2, takers="markers.npz") < 60


def test_chasing_takers_are_easier_to_pass_around():
    assert hold("hand", "3v2", takers="chase") > 2 * hold("hand", "3v2")


def test_positioning_comes_with_a_source_and_stays_in_the_q_file():
    options = {"backend": "sim", "episodes": 5, "method": "prior", "source": "team-3v2"}
    inherited, dropped = (
        keepaway.load_q(keepaway.train("4v3", positioning=name, **options).weights).positioning
        for name in (None, "hand")
    )
    assert np.array_equal(inherited, keepaway.load_q("team-3v2").positioning)
    assert dropped is None


def test_a_search_of_takers_gains_and_its_file_names_a_game():
    found = keepaway.search(
        "takers", "3v2", generations=8, out="t", **SMALL | {"candidate_hours": 0.1}
    )
    assert hold("hand", "3v2", takers=found.file) < 0.85 * hold("hand", "3v2")
    shutil.copy(found.file, "moved.npz")
    for seed, takers in enumerate(("t", "moved.npz", "standard")):
        keepaway.evaluate(
            "3v2", backend="sim", hours=0.2, takers=takers, seed=seed, out=f"all/{seed}"
        )
    keepaway.report("all", out="r")
    assert [(row["takers"][:4], row["seeds"]) for row in results("r")] == [("file", 2), ("stan", 1)]


@pytest.mark.lengthy
def test_a_search_of_keepers_gains_and_its_file_plays():
    found = keepaway.search(
        "keepers", "4v3", generations=8, **SMALL | {"population": 24, "candidate_hours": 0.04}
    )
    assert hold(found.file) > 1.15 * hold(found.file, positioning="hand")
    assert len(rows(found.folder, "generations.csv")) == 9


@pytest.mark.lengthy
def test_a_search_is_the_same_on_any_workers_and_when_it_is_resumed(refused):
    from distributed import LocalCluster

    start = "search keepers 3v2 --population 8 --candidate-hours 0.01 --out a --generations 999"
    with started(*start.split(), "--workers", 2) as process:
        assert "generation" in next(line for line in process.stdout if "%" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    refused("add --resume", *start.split())
    refused("population was 8, now 9", *start.replace("8", "9").split(), "--resume")
    generations = len(rows("a", "generations.csv")) + 1
    assert (
        command("search", "keepers", "3v2", "--out", "a", "--resume", "--generations", generations)
        == 0
    )
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        where = {"workers": None, "scheduler": cluster.scheduler_address}
        keepaway.search("keepers", "3v2", generations=generations, out="b", **SMALL | where)
    ours, theirs = map(keepaway.load_q, "ab")
    assert np.array_equal(ours.positioning, theirs.positioning)
    assert np.array_equal(ours.layers[0].table, theirs.layers[0].table)


def test_an_experiment_has_a_table_for_each_kind_of_takers():
    shutil.copy(Path(keepaway.__file__).parent / "learning/shipped/takers/4v3.npz", "mine.npz")
    Path("e.toml").write_text(
        'tasks = "4v3"\nbackend = "sim"\nhours = 0.3\nseeds = 1\nmethods = ["hand", "team-3v2"]\n'
        'takers = ["learned", "mine.npz", ["standard", "chase"]]'
    )
    learned, mine, mix = keepaway.compare("e.toml", workers=1).studies
    assert mix.game["takers"] == "standard,chase"
    assert mine.game["takers"] == f"file {load_takers('learned', Task(4, 3)).content[:8]}"
    assert [each.final for each in learned.measures] == [each.final for each in mine.measures]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval 3v2 --takers chaser", "did you mean 'chase'"),
        ("eval 3v2 --takers standard,", "commas"),
        ("eval 3v2 --takers a/weights.npz", "not a takers file"),
        ("eval 3v2 --positioning best-3v2", "holds no learned positioning"),
        ("join keepers 3v2 --takers chase", "the takers are not ours"),
        ("join takers 3v2 --positioning team-3v2", "the keepers are not ours"),
        ("search referees 3v2", "keepers or takers"),
        ("search keepers 3v2 --policy hand", "learn their own policy"),
        ("search takers 3v2 --takers chase", "starts from standard"),
        ("search keepers 3v2 --generations 999999", "at most 500,000"),
        ("search keepers 3v2 --out a --resume", "not a search's checkpoint"),
    ],
)
def test_what_cannot_be_played_is_refused(arguments, cause, refused):
    keepaway.train("3v2", backend="sim", episodes=1, out="a")
    refused(cause, *arguments.split())
    assert record("a")["status"] == "done"
