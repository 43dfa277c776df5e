import gzip
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image

import keepaway
from helpers import command
from keepaway.rcss.game import Field
from keepaway.rcss.logs import rcg
from keepaway.rcss.logs.notes import parse_decisions

STORED = Path(__file__).with_name("recordings")


@pytest.fixture
def run():
    learning = {"alpha": 0.125, "epsilon": 0.01, "fade_hours": 0, "mapping": "all", "states": "own"}
    return keepaway.train(
        "4v3", backend="sim", episodes=12, field="28x22", source="best-3v2", out="a", **learning
    )


def clips(path):
    return list(rcg.GameLog(Path(path)).clips())


def install_viewer(monkeypatch, name, script):
    Path("bin").mkdir(exist_ok=True)
    Path("bin", name).write_text(
        f"#!/bin/sh\nexec '{sys.executable}' '{Path('viewer.py').absolute()}' \"$@\"\n"
    )
    Path("bin", name).chmod(0o755)
    Path("viewer.py").write_text(script)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))


def test_a_replay_shows_true_positions_from_both_ends(run):
    log = rcg.GameLog(Path("a/replay.rcg"))
    episodes = list(log.clips())
    assert Path("a/replay.rcg").read_text().startswith("ULG5\n")
    shows = [
        line for line in Path("a/replay.rcg").read_text().splitlines() if line.startswith("(show")
    ]
    assert {line.count("(c ") for line in shows} == {22}  # The viewers refuse any other number.
    assert (log.field, [clip.number for clip in episodes]) == (
        Field(28, 22),
        [1, 2, 3, 10, 11, 12],
    )
    for clip in episodes:
        assert clip.frames[0].ball.pos == -10 - 7j
        assert [frame.time for frame in clip.frames] == list(
            range(run.episodes.starts[clip.number - 1], run.episodes.ends[clip.number - 1])
        )
        for place, made in parse_decisions(clip.notes).items():
            frame = clip.frames[place]
            assert abs(frame.keepers[made.keeper].pos - frame.ball.pos) < 2.5


@pytest.mark.parametrize(
    ("which", "numbers"), [("2-3, 7", [2, 3, 7]), ("all", list(range(1, 21))), ("none", [])]
)
def test_choosing_episodes_in_files_under_the_frame_limit(which, numbers, monkeypatch):
    monkeypatch.setattr(rcg, "MAX_FRAMES", 300)
    keepaway.evaluate("4v3", "random", backend="sim", episodes=20, record=which, out="a")
    files = list(map(clips, Path("a").glob("*.rcg")))
    assert sorted(clip.number for file in files for clip in file) == numbers
    assert all(sum(len(clip.frames) for clip in file) <= 300 for file in files)


@pytest.mark.parametrize("version", [5, 6])
def test_the_real_servers_own_logs(version):
    packed = STORED / f"version-{version}.rcg.gz"
    text = gzip.decompress(packed.read_bytes()).decode()
    Path("plain.rcg").write_text(text)
    log = rcg.GameLog(packed)
    episodes = list(log.clips())
    assert episodes == clips("plain.rcg")
    assert sum(len(clip.frames) for clip in episodes) == text.count("(show ")
    ends = keepaway.read_kwy(STORED / f"version-{version}.kwy").ends.tolist()
    assert [clip.frames[0].time for clip in episodes[1:]] == ends != []
    assert (log.field, len(episodes[0].frames[0].takers)) == (Field(28, 22), 2)


def test_an_installed_viewer_is_opened_and_otherwise_a_page_is_written(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert command("replay", "a") == 0
    assert not re.search("https?:", Path("a/replay.html").read_text())
    install_viewer(monkeypatch, "rcssmonitor", "import sys; open('shown', 'w').write(sys.argv[1])")
    assert command("replay", "a") == 0
    assert Path(Path("shown").read_text()).samefile("a/replay.rcg")


def test_a_gif_plays_at_the_speed_of_the_game(run):
    assert command("replay", "a", "--gif", "--episode", 2, "--out", "clip.gif") == 0
    with Image.open("clip.gif") as clip:
        assert (clip.n_frames, clip.info["duration"]) == (
            round(10 * run.episodes.hold_seconds[1]),
            100,
        )
    assert command("replay", "a", "--gif", "--episode", 5) == 2


def test_watching_feeds_a_monitor_ten_frames_a_second(backend, monkeypatch):
    monkeypatch.setenv(
        "RCSSSERVER", shutil.which(os.environ.get("RCSSSERVER") or "rcssserver") or ""
    )
    script = """
import socket, sys, time
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.sendto(b"(dispinit version 5)\\0", (sys.argv[2], int(sys.argv[4])))
times = []
while len(times) < 11:
    times += [time.time()] * udp.recv(9000).startswith(b"(show")
open("seconds", "w").write(str(times[-1] - times[0]))
"""
    install_viewer(monkeypatch, "rcssmonitor", script)
    assert command("eval", "3v2", "--backend", backend, "--episodes", 3, "--watch") == 0
    assert float(Path("seconds").read_text()) > 0.7


def test_a_folders_logs_are_shown_as_one_and_no_page_overwrites_another(monkeypatch):
    monkeypatch.setattr(rcg, "MAX_FRAMES", 100)
    keepaway.evaluate("3v2", "hold", backend="sim", episodes=25, record="all", out="a")
    assert Path("a/replay-10.rcg").exists()
    for choice in (["a"], ["a", "--episode", 17], ["a/replay.rcg"]):
        assert command("replay", *choice, "--html") == 0
    shown = {
        path.name: list(map(int, re.findall(r'"number":(\d+)', path.read_text())))
        for path in Path("a").glob("*.html")
    }
    assert shown == {
        "replay.html": list(range(1, 26)),
        "replay-episode-17.html": [17],
        "replay-1.html": [clip.number for clip in clips("a/replay.rcg")],
    }


@pytest.mark.parametrize("splice", ['(msg 9 1 "(result a b)")', '(msg 9 1 "(result a b)")\n'])
def test_a_frame_that_the_server_wrote_into_is_skipped_and_counted(splice, caplog):
    text = gzip.decompress((STORED / "version-5.rcg.gz").read_bytes()).decode()
    at = text.index("(show 9 ") + 90
    Path("a.rcg").write_text(text[:at] + splice + text[at:])
    assert command("replay", "a.rcg", "--html") == 0
    assert "damaged frames left out: 1" in caplog.text
    frames = sum(len(clip.frames) for clip in clips("a.rcg"))
    assert frames == text.count("(show ") - 1


@pytest.mark.parametrize(("version", "viewer"), [(5, "rcsslogplayer"), (6, "rcssmonitor")])
def test_the_viewer_is_one_that_reads_the_logs_version(version, viewer, monkeypatch):
    for name in ("rcsslogplayer", "rcssmonitor"):
        install_viewer(monkeypatch, name, "")
        Path("bin", name).write_text(f"#!/bin/sh\necho {name} > shown\n")
    assert command("replay", STORED / f"version-{version}.rcg.gz") == 0
    assert Path("shown").read_text().split() == [viewer]
