"""Input as people type and save it: the same result, or one line that names the cause."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import keepaway
from helpers import ROOT, command, record
from keepaway.learning.transfer.mappings import read_mapping
from keepaway.rcss.game import Field, Task
from keepaway.studies.experiment import read_experiment

KWY = "# Keepers: 3\n# Takers:  2\n#\n1\t0\t50\t50\tt\n2\t50\t80\t30\to\n"
MAPPING = (ROOT / "mappings" / "4v3-from-3v2-all.toml").read_text()
EXPERIMENT = 'tasks = "4v3"\nmethods = ["sarsa", "advice"]\nseeds = 2\nbackend = "sim"\n'
SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "spaces": lambda text: text.replace("\t", "   ").replace("\n", " \n ").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("text", ["4v3", "4V3", "4vs3", "4 vs 3", " 4 VS. 3 ", "4-v-3"])
def test_tasks_as_typed(text):
    assert Task.parse(text) == Task(4, 3)


def test_an_unquoted_task_and_a_field():
    assert (
        command(
            "eval",
            "4",
            "vs",
            "3",
            "--backend",
            "SIM",
            "--field",
            "28 X 22.5",
            "--episodes",
            1,
            "--out",
            "a",
        )
        == 0
    )
    assert (record("a")["task"], Field.parse(record("a")["field"])) == ("4v3", Field(28, 22.5))


@pytest.mark.parametrize("saving", SAVINGS.values(), ids=SAVINGS)
def test_files_as_saved(saving):
    for text, read in (
        (KWY, lambda path: repr(keepaway.read_kwy(path))),
        (MAPPING, read_mapping),
        (EXPERIMENT, read_experiment),
    ):
        Path("clean").write_text(text)
        Path("saved").write_bytes(saving(text))
        assert read(Path("saved")) == read(Path("clean"))


@pytest.mark.parametrize("cut", ["", "3", "3\t80\t", "3\t80\t120\t4", "3\t80\t120\t40\t"])
def test_a_cut_last_row_is_left_out(cut):
    Path("a.kwy").write_text(KWY + cut)
    log = keepaway.read_kwy("a.kwy")
    assert (log.task, list(log.hold_seconds), list(log.went_out)) == (
        Task(3, 2),
        [5, 3],
        [False, True],
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (KWY.replace("50\tt", "50\ttaken").encode(), "line 4"),
        (KWY.replace("\t30\t", "\t31\t").encode(), "episode 2"),
        ((KWY + KWY).encode(), "starts before"),
        (b"# Keepers: 3\n", "no episodes"),
        (KWY.encode("utf-16"), "UTF-8"),
        (gzip.compress(KWY.encode())[:-12], "cannot be read"),
    ],
)
def test_bad_episode_logs(data, cause, refused):
    Path("a.kwy").write_bytes(data)
    refused(cause, "report", "a.kwy")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train 4x3", "not a task"),
        ("train 12v3", "out of range"),
        ("train 3v2 --field 5", "out of range"),
        ("train 3v2 --field 25,5", "not a field"),
        ("train 3v2 --hours 0", "hours"),
        ("train 3v2 --hours -1", "hours"),
        ("train 3v2 --hours nan", "hours"),
        ("train 3v2 --hours inf", "hours"),
        ("train 3v2 --hours ten", "--hours"),
        ("train 3v2 --episodes 0", "episodes"),
        ("train 3v2 --episodes 1 --hours 1", "not both"),
        ("train 3v2 --alpha 0", "alpha"),
        ("train 3v2 --alpha nan", "alpha"),
        ("train 3v2 --epsilon 1.5", "epsilon"),
        ("train 3v2 --lambda -1", "trace_decay"),
        ("train 3v2 --tilings 0", "tilings"),
        ("train 3v2 --seed -1", "seed"),
        ("train 3v2 --vision 180", "vision"),
        ("train 3v2 --record 5-1", "record"),
        ("train 3v2 --real-time", "real time"),
        ("train 3v2 --hour 1", "--hours"),
        ("train 4v3 --method advise", "'advice'"),
        ("train 4v3 --method advice", "needs a source"),
        ("train 4v3 --method sarsa --source best-3v2", "no source"),
        ("train 4v3 --source missing.npz", "no such file"),
        ("train 3v2 --source best-4v3", "cannot be larger"),
        ("train 3v2 --policy hand", "cannot learn"),
        ("train 3v2 --policy nowhere:Learner", "cannot load"),
        ("train 3v2 --policy pathlib:Path", "start method"),
        ("eval 3v2 --policy best-4v3", "for 4v3, not for 3v2"),
        ("eval 3v2 --policy randon", "'random'"),
        ("run 4v3 --source-hours 0", "hours"),
        ("run 4v3 --mapping missing.toml", "no such file"),
        (f"run 4v3 --method copy --mapping {ROOT}/mappings/4v3-from-3v2.toml", "one instance"),
        (f"run 5v4 --mapping {ROOT}/mappings/4v3-from-3v2.toml", "needs 5v4"),
    ],
)
def test_bad_options_leave_no_folder(arguments, cause, refused):
    words = [
        word.replace("\0", " ")
        for word in arguments.replace(str(ROOT), str(ROOT).replace(" ", "\0")).split(" ")
    ]
    refused(cause, *words, "--backend", "sim", "--out", "new")
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("mapping 11v11 6v5 --all", "limit is 10,000"),
        ("join goalies 3v2", "keepers or takers"),
        ("join keepers 3v2 --players 4", "1 to 3"),
        ("join keepers 3v2 --port 70000", "port"),
        ("join takers 3v2 --method sarsa", "for keepers"),
        ("train 3v2 --resume --backend sim", "--out"),
        ("replay nothing.rcg", "no such file"),
        ("report .", "no run folder"),
        ("frobnicate", "No such command"),
    ],
)
def test_other_bad_commands(arguments, cause, refused):
    refused(cause, *arguments.split())


def test_a_step_size_that_diverges(refused):
    refused("diverged", "train", "3v2", "--backend", "sim", "--alpha", 50, "--out", "a")
    assert record("a")["status"] == "failed"
    assert not keepaway.load_q("a").layers[0].table.any()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[1, 2, 3], takers = [1, 2]", "[1, 2, 2], takers = [1, 2]", "repeats keeper 2"),
        ("[1, 2, 3], takers = [1, 2]", "[2, 3, 4], takers = [1, 2]", "missing keeper 1"),
        ("[1, 2, 3], takers = [1, 2]", "[1, 2, 3], takers = [1]", "names 1 takers"),
        ("[1, 2, 3], takers = [1, 2]", "[1, 2, 3], takers = [1, 4]", "names taker 4"),
        ("[1, 2, 3], takers = [1, 2]", "[3, 2, 1], takers = [3, 1]", "repeats instance 1"),
        ("takers =", "taker =", "did you mean 'takers'"),
        ("instances =", "instance =", "did you mean 'instances'"),
        ("format = 2", "format = 3", "newer"),
        ('"4v3"', "4v3", "line 3"),
        ("format = 2", "#" * 3_000_000, "limit of 2 MB"),
    ],
    ids=range(10),
)
def test_bad_mappings(old, new, cause, refused):
    Path("m.toml").write_text(MAPPING.replace(old, new))
    refused(
        cause, "train", "4v3", "--backend", "sim", "--source", "best-3v2", "--mapping", "m.toml"
    )


@pytest.mark.parametrize(
    ("addition", "cause"),
    [
        ("hour = 3", "did you mean 'hours'"),
        ("hours = nan", "hours"),
        ("hours =\N{NO-BREAK SPACE}3", "line 5, column 8): 'hours =\\xa03'"),
        ("format = '1'", "format should be a whole number from 1, not '1'"),
        ("hours = true", "should be a number"),
        ("[settings]\nalpah = 0.1", "did you mean 'alpha'"),
        ("[source]\ntasks = '5v4'", "cannot be larger"),
        ("[source]\nhours = [1, 1]", "twice"),
        ("[source]\nalpha = [0.1, 0]", "alpha"),
        ("baseline = 'sarsa2'", "did you mean 'sarsa'"),
    ],
)
def test_bad_experiments(addition, cause, refused):
    Path("e.toml").write_text(EXPERIMENT + addition)
    refused(cause, "compare", "e.toml")


def _header(**changes):
    return lambda arrays: {"header": json.dumps(json.loads(str(arrays["header"])) | changes)}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (_header(format=3), "newer"),
        (_header(kind="checkpoint"), "not a Q file"),
        (_header(task="4v3"), "do not fit"),
        (lambda arrays: {"table_0": arrays["table_0"] * np.nan}, "NaN"),
        (lambda arrays: {"table_0": arrays["table_0"][:, :5]}, "do not fit"),
        (lambda arrays: {"mates_0": arrays["mates_0"] + 50}, "do not fit"),
        (lambda arrays: {"table_0": np.array([{}])}, "damaged"),
    ],
)
def test_bad_q_files(damage, cause, source, refused):
    arrays = dict(np.load(source))
    np.savez("q.npz", **arrays | damage(arrays))
    refused(cause, "eval", "3v2", "--backend", "sim", "--policy", "q.npz")


@pytest.mark.parametrize("size", [0, 100, 100_000, -30])
def test_a_cut_q_file(size, source, refused):
    Path("q.npz").write_bytes(source.read_bytes()[:size])
    refused("cut short", "run", "4v3", "--backend", "sim", "--source", "q.npz")


def test_a_huge_file_is_refused_unread(refused):
    with Path("huge").open("wb") as file:
        file.truncate(2 << 30)
    refused("limit of 1024 MB", "report", "huge")
    refused("limit of 1024 MB", "eval", "3v2", "--backend", "sim", "--policy", "./huge")
    refused("limit of 512 MB", "replay", "huge")


def test_other_endings_are_read():
    Path("a.kwy").write_text(KWY + "3\t80\t90\t10\tg\n4\t90\t99\t9\t?\n")
    log = keepaway.read_kwy("a.kwy")
    assert ("".join(log.endings), list(log.went_out)) == ("tog?", [False, True, False, False])
    assert log.hold_seconds.tolist() == [5, 3, 1, 0.9]


def test_our_episode_log_has_as_many_header_lines_as_the_servers():
    ours = keepaway.evaluate("3v2", backend="sim", episodes=2).folder / "episodes.kwy"
    for path in (ours, ROOT / "tests/recordings/version-5.kwy"):
        lines = path.read_text().splitlines()
        assert [line.startswith("#") for line in lines[:12]] == [True] * 11 + [False]
