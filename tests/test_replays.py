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

STORED = Path(__file__).with_name("recordings")


@pytest.fixture
def run():
    learning = {"alpha": 0.125, "epsilon": 0.01, "fade_hours": 0, "mapping": "all", "states": "own"}
    return keepaway.train(
        "4v3", backend="sim", episodes=12, field="28x22", source="best-3v2", out="a", **learning
    )


def install_viewer(monkeypatch, name, script):
    Path("bin").mkdir(exist_ok=True)
    Path("bin", name).write_text(
        f"#!/bin/sh\nexec '{sys.executable}' '{Path('viewer.py').absolute()}' \"$@\"\n"
    )
    Path("bin", name).chmod(0o755)
    Path("viewer.py").write_text(script)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))


def test_a_replay_shows_true_positions_from_both_ends(run):
    replay = rcg.read_rcg(Path("a/replay.rcg"))
    assert Path("a/replay.rcg").read_text().startswith("ULG5\n")
    shows = [
        line for line in Path("a/replay.rcg").read_text().splitlines() if line.startswith("(show")
    ]
    assert {line.count("(c ") for line in shows} == {22}  # The viewers refuse any other number.
    assert (replay.field, [clip.number for clip in replay.clips]) == (
        Field(28, 22),
        [1, 2, 3, 10, 11, 12],
    )
    for clip in replay.clips:
        assert clip.frames[0].ball.pos == -10 - 7j
        assert [frame.time for frame in clip.frames] == list(
            range(run.episodes.starts[clip.number - 1], run.episodes.ends[clip.number - 1])
        )
        for frame in clip.frames:
            if made := clip.decisions.get(frame.time):
                assert abs(frame.keepers[made.keeper].pos - frame.ball.pos) < 2.5


@pytest.mark.parametrize(
    ("which", "numbers"), [("2-3, 7", [2, 3, 7]), ("all", list(range(1, 21))), ("none", [])]
)
def test_choosing_episodes_in_files_under_the_frame_limit(which, numbers, monkeypatch):
    monkeypatch.setattr(rcg, "MAX_FRAMES", 300)
    keepaway.evaluate("4v3", "random", backend="sim", episodes=20, record=which, out="a")
    files = [rcg.read_rcg(path).clips for path in Path("a").glob("*.rcg")]
    assert sorted(clip.number for clips in files for clip in clips) == numbers
    assert all(sum(len(clip.frames) for clip in clips) <= 300 for clips in files)


@pytest.mark.parametrize("version", [5, 6])
def test_the_real_servers_own_logs(version):
    packed = STORED / f"version-{version}.rcg.gz"
    text = gzip.decompress(packed.read_bytes()).decode()
    Path("plain.rcg").write_text(text)
    replay = rcg.read_rcg(packed)
    assert replay == rcg.read_rcg(Path("plain.rcg"))
    assert sum(len(clip.frames) for clip in replay.clips) == text.count("(show ")
    ends = keepaway.read_kwy(STORED / f"version-{version}.kwy").ends.tolist()
    assert [clip.frames[0].time for clip in replay.clips[1:]] == ends != []
    assert (replay.field, len(replay.clips[0].frames[0].takers)) == (Field(28, 22), 2)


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


def test_the_page_in_a_browser(run):
    from playwright.sync_api import sync_playwright

    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("neither chromium nor google-chrome is on PATH")
    hostile = "</script><img/src=x/onerror=alert(1)>"
    log = Path("<b>&.rcg")
    log.write_text(Path("a/replay.rcg").read_text().replace("team 0 keepers", f"team 0 {hostile}"))
    assert command("replay", log, "--html") == 0
    clips = rcg.read_rcg(log).clips
    time, made = next(item for item in clips[3].decisions.items() if item[1].reason == "advice")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page()
        trouble = []
        page.on("pageerror", trouble.append)
        page.goto(log.with_suffix(".html").absolute().as_uri())
        assert (page.inner_text("#keepers"), page.locator("img, b").count()) == (hostile, 0)
        assert page.inner_text("h1").endswith(str(log))
        first = page.evaluate("pitch.toDataURL()")
        page.click("#play")
        page.wait_for_function("scrub.value >= 3")
        page.keyboard.press("Space")
        assert page.inner_text("#play") == "Play"
        assert page.evaluate("pitch.toDataURL()") != first
        for key in ("Home", "ArrowRight", "ArrowRight", "ArrowLeft", "+"):
            page.keyboard.press(key)
        assert (page.inner_text("#clock"), page.input_value("#speed")) == ("0.1 s, cycle 1", "2")
        page.select_option("#episode", index=3)
        page.fill("#scrub", str(time - clips[3].frames[0].time))
        assert page.inner_text("#reason") == f"Chosen by advice from instance {made.instance}."
        assert page.locator("#values tr").count() == 4
        assert not trouble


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
        "replay-1.html": [clip.number for clip in rcg.read_rcg(Path("a/replay.rcg")).clips],
    }


@pytest.mark.parametrize("splice", ['(msg 9 1 "(result a b)")', '(msg 9 1 "(result a b)")\n'])
def test_a_frame_that_the_server_wrote_into_is_skipped_and_counted(splice, caplog):
    text = gzip.decompress((STORED / "version-5.rcg.gz").read_bytes()).decode()
    at = text.index("(show 9 ") + 90
    Path("a.rcg").write_text(text[:at] + splice + text[at:])
    assert command("replay", "a.rcg", "--html") == 0
    assert "damaged frames left out: 1" in caplog.text
    frames = sum(len(clip.frames) for clip in rcg.read_rcg(Path("a.rcg")).clips)
    assert frames == text.count("(show ") - 1


@pytest.mark.parametrize(("version", "viewer"), [(5, "rcsslogplayer"), (6, "rcssmonitor")])
def test_the_viewer_is_one_that_reads_the_logs_version(version, viewer, monkeypatch):
    for name in ("rcsslogplayer", "rcssmonitor"):
        install_viewer(monkeypatch, name, "")
        Path("bin", name).write_text(f"#!/bin/sh\necho {name} > shown\n")
    assert command("replay", STORED / f"version-{version}.rcg.gz") == 0
    assert Path("shown").read_text().split() == [viewer]
