"""The replay, as a viewer meets it."""

import gzip
import re
import shutil
from pathlib import Path

import pytest

import keepaway
from browsing import HOSTILE, boxes, brightness, each, is_within, texts
from helpers import command, record, rows
from keepaway.rcss.logs.notes import parse_decisions, parse_spots
from keepaway.rcss.logs.rcg import GameLog
from keepaway.runs import recording

pytestmark = pytest.mark.xdist_group("replay page")
RECORDINGS = Path(__file__).with_name("recordings")
ENDINGS = {"o": "Ball out", "t": "Taken"}


def page_of(folder):
    assert command("replay", folder, "--html") == 0
    return Path(folder, "replay.html")


@pytest.fixture(
    scope="module",
    params=["sim", pytest.param("rcssserver", marks=[pytest.mark.rcssserver, pytest.mark.lengthy])],
)
def run(request, tmp_path_factory):
    """Advice that is weak enough to lose at times, under learned positioning."""
    folder = tmp_path_factory.mktemp("runs") / "my run"
    options = {"source": "best-3v2", "parameters": {"scale": 0.2}, "positioning": "team-4v3"}
    keepaway.train("4v3", backend=request.param, episodes=40, record="all", out=folder, **options)
    return page_of(folder)


@pytest.fixture(scope="module")
def held(run):
    """On the same backend. Keepers who only hold often lose the ball in either way."""
    backend, folder = record(run.parent)["backend"], run.parent.with_name("held")
    keepaway.evaluate("3v2", "hold", backend=backend, episodes=40, record="all", out=folder)
    return page_of(folder)


def clips(run):
    return list(GameLog(run.with_suffix(".rcg")).clips())


def go_to_decision(page, run, is_wanted):
    place, clip, frame, made = next(
        (place, clip, frame, made)
        for place, clip in enumerate(clips(run))
        for frame, made in parse_decisions(clip.notes).items()
        if is_wanted(made)
    )
    page.select_option("#episode", index=place)
    scrub(page, frame)
    return clip, frame, made


def scrub(page, frame):
    each(page, "#scrub", f"(it.value = {frame}, it.dispatchEvent(new Event('input')))")


def shirts(page, kind):
    return each(page, f".player{kind}", "+it.dataset.shirt")


def test_an_advised_pass_shows_its_receiver_its_instance_and_why(run, visit):
    page = visit(run)
    clip, frame, made = go_to_decision(
        page, run, lambda made: made.reason == "advice" and made.action
    )
    receiver, seen = made.mates[made.action - 1], clip.frames[frame].keepers
    (instance,) = (own for own in made.instances if own.number == made.instance)
    assert page.inner_text("#decision").endswith(f"keeper {made.keeper}: pass to {receiver}")
    assert shirts(page, ".receiver") == [receiver]
    ends = each(page, ".pass", "['x2', 'y2'].map(end => +it.getAttribute(end))")
    assert complex(*ends[0]) == pytest.approx(seen[receiver].pos, abs=0.01)
    assert shirts(page, ".keeper.inside") == sorted([made.keeper, *instance.mates])
    assert shirts(page, ".taker.inside") == sorted(instance.takers)
    worths = [float(text.split()[1]) for text in texts(page, ".worth")]
    assert worths == pytest.approx(instance.values, abs=0.51)
    assert len(texts(page, "#values tr[tabindex]")) == made.instance_count == 3
    assert page.inner_text("#reason").startswith(f"Advice to pass to {receiver} won")


@pytest.mark.parametrize("reason", ["advice", "policy"])
def test_the_sums_that_explain_advice_add_up(run, visit, reason):
    page = visit(run)
    made = go_to_decision(page, run, lambda made: made.reason == reason and min(made.values) > 1)[2]
    told = page.inner_text("#reason").partition(":")[2].replace("\N{MINUS SIGN}", "-")
    scale, keenest, best, lead, own = map(float, re.findall(r"-?\d+\.?\d*", told))
    assert keenest == pytest.approx(max(max(each.values) for each in made.instances), abs=0.06)
    assert (best, lead) == pytest.approx((max(made.values), scale * keenest - best), abs=0.2)
    assert lead >= own if reason == "advice" else lead <= own
    assert ("not above" in told) == (reason == "policy")


def test_any_instance_can_be_put_on_the_field(run, visit):
    page = visit(run)
    made = go_to_decision(page, run, lambda made: made.instances)[2]
    for place, instance in enumerate(made.instances):
        page.locator("#values tr[tabindex]").nth(place).click()
        assert shirts(page, ".keeper.inside") == sorted([made.keeper, *instance.mates])


def test_the_spots_of_learned_positioning_are_marked(run, visit):
    page = visit(run)
    frame, spot = parse_spots(clips(run)[0].notes)[5]
    scrub(page, frame)
    assert [spot.x, spot.y] in each(
        page, "line.spot", "['x2', 'y2'].map(end => +it.getAttribute(end))"
    )


@pytest.mark.parametrize("letter", ENDINGS)
def test_an_episode_ends_visibly(held, visit, letter):
    page = visit(held)
    number, _, _, cycles, _ = next(row.split() for row in rows(held.parent) if row.endswith(letter))
    page.select_option("#episode", index=int(number) - 1)
    assert page.is_hidden("#ending")
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("End")
    assert page.is_visible("#ending")
    assert page.inner_text("#ending") == f"{ENDINGS[letter]} after {int(cycles) / 10} s"
    ((ball,), (field,)) = boxes(page, ".ball"), boxes(page, ".region")
    assert not is_within(ball, field) if letter == "o" else not boxes(page, ".ball.out")


def test_play_dwells_on_an_ending_before_the_next_episode(run, visit):
    page = visit(run)
    scrub(page, len(clips(run)[0].frames) - 2)
    page.evaluate(
        "new MutationObserver(() => (window.seen ??= []).push([ending.hidden, performance.now()]))"
        ".observe(ending, {attributes: true})"
    )
    page.click("#play")
    page.wait_for_function("document.querySelector('#episode').selectedIndex === 1")
    seen = page.evaluate("seen")
    shown = next(time for is_hidden, time in seen if not is_hidden)
    assert next(time for _, time in seen if time > shown) - shown > 1000


def test_buttons_step_one_cycle_and_keys_leave_the_menus_alone(run, visit):
    page = visit(run)
    for button in ("#forward", "#forward", "#forward", "#back"):
        page.click(button)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#clock").startswith("0.3 s")
    page.focus("#speed")
    page.keyboard.press("ArrowDown")
    assert each(page, "#speed, #episode", "it.selectedIndex") == [3, 0]
    page.focus("#episode")
    page.keyboard.press("ArrowDown")
    assert each(page, "#speed, #episode", "it.selectedIndex") == [3, 1]


@pytest.mark.parametrize(("task", "field"), [("3v2", "10"), ("3v2", "10x60"), ("11v11", "90x60")])
def test_any_field_fits_the_window_with_legible_shirts(visit, task, field):
    keepaway.evaluate(task, "hand", backend="sim", field=field, episodes=1, out="a")
    page = visit(page_of("a"))
    window = {"left": 0, "top": 0, "right": visit.screen["width"], "bottom": visit.screen["height"]}
    assert all(is_within(box, window) for box in boxes(page, ".region, .player, nav > *, h1"))
    ((region,), (main,)) = boxes(page, ".region"), boxes(page, "main")
    assert max(region[side] / main[side] for side in ("width", "height")) > 0.6
    assert min(each(page, ".player text", "13 * it.getScreenCTM().a")) > 12.5


def test_the_title_names_the_run_in_any_light(run, visit):
    page = visit(run, is_dark=True)
    assert page.title().startswith("my run")
    assert re.match(
        r"my run 4v3 with advice, on (sim|rcssserver), seed 0", texts(page, "header")[0]
    )
    assert brightness(page, "color") - brightness(page, "backgroundColor") > 0.7


def test_an_episode_that_outlasts_its_recording_has_its_true_length(visit, monkeypatch):
    monkeypatch.setattr(recording, "_LONGEST_CLIP", 20)
    run = keepaway.evaluate("3v2", "hand", backend="sim", episodes=1, out="a")
    (listed,) = texts(visit(page_of("a")), "#episode option")
    assert re.fullmatch(rf"Episode 1: {run.mean_hold_seconds:.1f} s, .* \(2.0 s recorded\)", listed)


@pytest.mark.parametrize("version", [5, 6])
def test_the_real_servers_own_logs_play_to_their_endings(visit, version):
    for suffix in ("rcg.gz", "kwy"):
        shutil.copy(RECORDINGS / f"version-{version}.{suffix}", f"theirs.{suffix}")
    assert command("replay", "theirs.rcg.gz", "--html") == 0
    page, (*_, cycles, letter) = visit("theirs.html"), rows(".", "theirs.kwy")[0].split()
    page.keyboard.press("End")
    assert page.inner_text("#ending") == f"{ENDINGS[letter]} after {int(cycles) / 10} s"


def test_users_text_stays_text(visit):
    log = gzip.decompress((RECORDINGS / "version-5.rcg.gz").read_bytes())
    Path("<b>&.rcg").write_bytes(log.replace(b" keepers ", f" {HOSTILE} ".encode()))
    assert command("replay", "<b>&.rcg", "--html") == 0
    page = visit("<b>&.html")
    assert texts(page, "h1, #keepers") == ["<b>&.rcg", HOSTILE]
    assert not boxes(page, "img, b")
