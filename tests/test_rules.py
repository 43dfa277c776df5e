"""Users' rules: compiled and in plain Python, from everywhere, and when they go wrong."""

import re
import subprocess
from pathlib import Path

import numba
import numpy as np
import pytest

import keepaway
from helpers import KEEPAWAY, ROOT, assert_consecutive, command, record, results, rows

PAGE = (ROOT / "docs/rules.md").read_text()
MAJORITY, EXPERIMENT = (
    re.search(rf"```{kind}\n(.*?)```", PAGE, re.S)[1] for kind in ("py", "toml")
)


def train(rule=None, **options):
    return keepaway.train(
        "4v3", rule=rule, **{"backend": "sim", "hours": 0.3, "source": "best-3v2"} | options
    )


def advice_anew(now):
    if now.explores():
        return now.random_action()
    greedy = now.greedy()
    instance, action = divmod(now.source_values.argmax(), now.source_values.shape[1])
    advised, best = now.target_actions[instance, action], now.source_values.max()
    if best > 0 and best - now.values[greedy] > now.values[advised]:
        return now.follow(advised, instance)
    return greedy


def test_advice_as_a_users_rule_is_the_built_in_one(backend):
    budget = {"backend": backend, "hours": 0.3 if backend == "sim" else 0.02, "record": "1-3"}
    runs = [train(advice_anew, plain_python=plain, **budget) for plain in (False, True)]
    assert [run.record["compiled"] for run in runs] == [True, False]
    assert all(run.record["advice_rate"] > 0.8 for run in runs)
    if backend != "rcssserver":
        runs.append(train(**budget))
        for name in ("episodes.kwy", "replay.rcg"):
            # Only the built-in rule notes the scale that it used.
            compiled, plain, built_in = (
                [row for row in rows(run.folder, name) if '"(advice ' not in row] for run in runs
            )
            assert compiled == plain == built_in


def test_the_manuals_rule_is_short_and_is_compared_over_seeds():
    from distributed import LocalCluster

    assert len(MAJORITY.splitlines()) <= 20
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    # The cluster starts before the module exists, and in another folder.
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        Path("elsewhere").mkdir()
        Path("elsewhere/majority.py").write_text(MAJORITY)
        Path("elsewhere/majority.toml").write_text(EXPERIMENT.replace("hours = 20", "hours = 2"))
        where = ["--scheduler", cluster.scheduler_address]
        small = ["--seeds", "2", "--hours", "0.4", "--out", "../a"]
        subprocess.run(
            [*KEEPAWAY, "compare", "majority.toml", *small, *where], cwd="elsewhere", check=True
        )
    found = {row["method"]: row for row in results("a")}
    assert list(found) == ["sarsa", "advice", "majority, half_life 1", "majority, half_life 4"]
    assert all(row["seeds"] == 2 for row in found.values())
    assert found["majority, half_life 4"]["area"] != found["majority, half_life 1"]["area"]
    assert found["majority, half_life 4"]["area"] > 1.1 * found["sarsa"]["area"]


def test_the_manuals_rule_gives_the_same_rows_compiled_and_not():
    Path("voting.py").write_text(MAJORITY)
    start = "train 4v3 --backend sim --hours 0.5 --source best-3v2 --rule voting:majority"
    for rest in (
        "--out a --param half_life=.2",
        "--out b --param half_life=0.2 --plain-python",
        "--out c",
    ):
        assert command(*start.split(), *rest.split()) == 0
    assert rows("a") == rows("b") != rows("c")
    assert (record("a")["compiled"], record("a")["all_parameters"]["half_life"]) == (True, 0.2)


class Restless:
    """It is paid for each pass, and never repeats its action twice."""

    def __init__(self, pay=2.0):
        self.pay, self.last, self.counts = pay, 0, np.zeros(4)

    def shape(self, now):
        return self.pay * (self.last > 0) + self.counts[self.last] % 3

    def choose(self, now):
        now.values[self.last] -= 1
        self.last = now.epsilon_greedy()
        self.counts[self.last] += 1
        return self.last


def test_a_class_chooses_shapes_remembers_and_resumes_either_way():
    whole = train(Restless, source=None)
    assert whole.record["compiled"]
    train(Restless, source=None, hours=0.1, out="a")
    train(Restless, source=None, hours=0.2, out="a", resume=True, plain_python=True)
    assert rows(train(Restless, source=None, out="a", resume=True).folder) == rows(whole.folder)
    unpaid = train(Restless, source=None, parameters={"pay": 0}, plain_python=True)
    assert rows(unpaid.folder) != rows(whole.folder)


class Truncating:
    def __init__(self):
        self.total = 0

    def shape(self, now):
        self.total += now.reward / 7
        return self.total % 1


class Listing:
    def __init__(self):
        self.seen = []

    def choose(self, now):
        self.seen.append(now.state)
        return int(self.seen[len(self.seen) // 2][0]) % 4


def unsupported(now):
    return int(str(object())[:1] == "<")


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        (Truncating, "start it as 0.0"),
        (Listing, "seen is a list"),
        (unsupported, "test_rules.py, line"),
    ],
)
def test_what_numba_cannot_do_alike_runs_in_python_and_says_why(rule, why, caplog):
    train(rule, hours=0.1, out="a")
    assert why in caplog.text
    assert rows(train(rule, out="a", resume=True).folder) == rows(
        train(rule, plain_python=True).folder
    )


def test_an_edited_global_is_not_served_from_an_old_compilation():
    action = 0

    def fixed(now):
        return action

    before = train(fixed, hours=0.02)
    action = 1
    assert rows(train(fixed, hours=0.02).folder) != rows(before.folder)


def out_of_bounds(now):
    return int(now.state[19 if now.hours > 0.1 else 0]) % 4


def no_action(now):
    return 4 if now.hours > 0.1 else 0


class NoNumber:
    def shape(self, now):
        return np.nan if now.lost and now.hours > 0.1 else 0.0


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(
    ("rule", "kind", "cause"),
    [
        (out_of_bounds, IndexError, "index 19"),
        (
            no_action,
            keepaway.InputError,
            r"no_action \(.*test_rules.py, line \d+\).* 0 to 3, not 4",
        ),
        (NoNumber, keepaway.InputError, "finite number"),
    ],
)
def test_a_rule_that_fails_is_named_and_the_run_is_whole(rule, kind, cause, plain):
    with pytest.raises(kind, match=cause) as caught:
        train(rule, plain_python=plain, out="a")
    assert kind is not IndexError or caught.traceback[-1].name == "out_of_bounds"
    assert (record("a")["status"], record("a")["cycles"] > 3600) == ("failed", True)
    assert_consecutive("a")
    assert 0 < abs(keepaway.load_q("a").layers[0].table).max() < 1e3
    with pytest.raises(kind):  # It resumes, and meets the same fault.
        train(rule, plain_python=plain, out="a", resume=True)
    assert_consecutive("a")


def test_a_rule_that_asks_to_be_compiled_and_cannot_be_is_an_error():
    with pytest.raises(Exception, match=r"test_rules\.py, line") as caught:
        train(numba.njit(unsupported), out="a")
    assert isinstance(caught.value.__cause__, numba.TypingError)
    assert not Path("a").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--rule advise", "did you mean 'advice'"),
        ("--rule broken:rule", "cannot load broken:rule: '(' was never closed (broken.py, line 1)"),
        ("--rule math:pi", "must be a function or a class"),
        ("--rule pathlib:Path", "needs a choose method"),
        ("--param scal=2", "did you mean 'scale'"),
        ("--param scale=big", "takes a number for scale"),
        ("--param scale", "NAME=VALUE"),
        ("--param scale=nan", "parameters"),
        ("--method prior --param scale=1", "no parameter 'scale'"),
        ("--method prior --plain-python", "would have no effect"),
        ("--rule extra-action", "goes with the method of that name"),
        ("--rule greedy", "the source would have no effect"),
    ],
)
def test_bad_rules_and_parameters(arguments, cause, refused):
    Path("broken.py").write_text("def rule(now:\n")
    refused(cause, "train", "4v3", "--backend", "sim", "--source", "best-3v2", *arguments.split())


def test_a_q_file_never_runs_code_that_the_user_has_not_named():
    def evaluate(**options):
        return keepaway.evaluate("4v3", "a", backend="sim", episodes=20, **options).record

    train(advice_anew, plain_python=True, out="a")
    with pytest.raises(keepaway.InputError, match="add --rule test_rules:advice_anew"):
        evaluate()
    assert evaluate(rule=advice_anew, plain_python=True)["advice_rate"] > 0.8
    assert evaluate(rule="greedy")["advice_rate"] == 0


def test_a_file_that_a_rule_leaves_open_is_written_whole():
    Path("noting.py").write_text(
        "class Notes:\n"
        "    def __init__(self):\n"
        "        self.file, self.itself = open('notes.txt', 'w'), self\n"
        "notes = Notes()\n"
        "def rule(now):\n"
        "    notes.file.write('x')\n"
        "    return 0\n"
    )
    arguments = "train 3v2 --backend sim --episodes 3 --rule noting:rule --plain-python --out a"
    subprocess.run([*KEEPAWAY, *arguments.split()], check=True)
    assert len(Path("notes.txt").read_text()) == record("a")["decisions"] > 0


def test_annotations_that_only_a_type_checker_can_read_are_left_alone():
    def hold(now: Unimported, action: Unimported = 0):  # noqa: F821
        return action

    assert train(hold, hours=0.02).record["mean_hold_seconds"] < 5
