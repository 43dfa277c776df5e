"""The report, as a reader meets it."""

import base64
import re
import shutil
from pathlib import Path

import pytest

import keepaway
from browsing import HOSTILE, boxes, brightness, each, texts
from helpers import command, results
from keepaway.reports.tables import readable_rows

pytestmark = [pytest.mark.xdist_group("report page"), pytest.mark.figures]
RECORDINGS = Path(__file__).with_name("recordings")
LONG = "a name that goes on for more than forty-eight letters, "
NAMES = [LONG + "one", LONG + "two", "転移学習", HOSTILE]


@pytest.fixture(
    scope="module",
    params=["sim", pytest.param("rcssserver", marks=[pytest.mark.rcssserver, pytest.mark.lengthy])],
)
def job(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("job")
    return keepaway.run("4v3", backend=request.param, hours=0.3, source="best-3v2", out=out)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Twenty rows of two seeds."""
    file = tmp_path_factory.mktemp("sweep") / "sweep.toml"
    named = (
        f'{{ method = "tied", name = "{name}", alpha = 0.0{place + 1} }}'
        for place, name in enumerate(NAMES)
    )
    alphas = [step / 10 for step in range(1, 16)]
    file.write_text(
        'tasks = "4v3"\nbackend = "sim"\nhours = 0.2\nseeds = 2\nfrozen_hours = 0.05\n'
        f'methods = [{{ method = "sarsa", alpha = {alphas} }}, "hand", {", ".join(named)}]\n'
        '[source]\nfile = "best-3v2"\n'
    )
    return keepaway.compare(file, out=file.with_name("out"), workers=1)


def facts(page):
    return dict(zip(texts(page, ".facts dt"), texts(page, ".facts dd"), strict=True))


def column(page, heading):
    place = texts(page, "thead th").index(heading) + 1
    return texts(page, f"tbody tr > :nth-child({place})")


def test_it_opens_with_the_answer_and_what_was_played(job, visit):
    page = visit(job.report)
    assert texts(page, ".verdict") == [job.verdict]
    assert re.match(r"Transfer helped here.* \d+% longer than sarsa", job.verdict)
    assert boxes(page, ".verdict")[0]["bottom"] < visit.screen["height"] / 2
    told = facts(page)
    assert [told[name] for name in ("Task", "Field", "Takers", "Seed")] == [
        "4v3",
        "25x25 m",
        "standard",
        "0",
    ]
    assert job.target.record["backend"] in told["Backend"]
    assert "3v2" in told["Source"]


def test_the_table_is_the_terminals_and_each_measure_is_defined(job, visit):
    page, (headings, *rows) = visit(job.report), readable_rows(job.study)
    assert texts(page, "thead th") == headings
    assert texts(page, "tbody .name") == [row[0] for row in rows]
    assert texts(page, "tbody td") == [cell for row in rows for cell in row[1:]]
    measures = [name for name in headings if name not in ("Method", "Backend", "Source")]
    assert texts(page, ".meanings dt") == measures
    arrows = each(page, ".meanings dt", "getComputedStyle(it, '::after').content.at(-2)")
    assert arrows == ["↓" if "time" in name else "↑" for name in measures]


def test_nothing_is_claimed_of_one_seed_or_of_a_policy_that_does_not_learn(job, visit):
    page = visit(job.report)
    assert "Bands" not in page.inner_text("body")
    assert not boxes(page, ".band")
    speed_ups = dict(zip(texts(page, "tbody .name"), column(page, "Speed-up"), strict=True))
    assert (speed_ups["hand"], bool(speed_ups["advice"])) == ("", True)


def test_a_runs_report_shows_early_and_late_play(job, visit):
    page, episodes = visit(job.report), []
    for title in ("Early play", "Late play"):
        replay = page.query_selector(f'iframe[title="{title}"]').content_frame()
        replay.click("#forward")
        assert replay.inner_text("#clock").startswith("0.1 s")
        episodes.append([int(text.split()[1][:-1]) for text in texts(replay, "#episode option")])
    assert episodes[0] == [1, 2, 3]
    assert episodes[1][-1] > 0.8 * job.target.record["episodes"]


def test_the_tables_and_the_figures_are_a_click_away(job, visit):
    page, folder = visit(job.report), job.report.parent
    held = dict(each(page, "a[download]", "[it.download, it.href]"))
    on_disk = [folder / "results.csv", folder / "results.tex", *(folder / "figures").iterdir()]
    assert {
        name: base64.b64decode(address.partition(",")[2]) for name, address in held.items()
    } == {path.name: path.read_bytes() for path in on_disk}
    assert len(held) == 2 + 2 * len(texts(page, "nav button"))
    beside = each(page, "a:not([download])", "it.getAttribute('href')")
    assert "curves.csv" in beside
    assert all((folder / name).exists() for name in beside)


def test_each_row_has_a_curve_like_no_other_and_the_best_is_marked(sweep, visit):
    page = visit(sweep.report)
    look = "getComputedStyle(it).stroke + it.getAttribute('stroke-dasharray')"
    assert each(page, "figure .curve", look) == each(page, "tbody .key path", look)
    assert len(set(each(page, "figure .curve", look))) == len(results(sweep.report.parent)) == 20
    assert boxes(page, "figure svg")[0]["width"] > 0.8 * min(visit.screen["width"], 1180)
    best = max(sweep.studies[0].measures, key=lambda row: row.by_seed["area"].mean())
    assert texts(page, "tbody tr:has(mark:text('best')) .name") == [best.arm.name]


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_picking_a_row_brings_out_its_curve_and_its_name_stays_text(sweep, visit, name):
    page = visit(sweep.report)
    row = texts(page, "tbody .name").index(name)
    page.click(f"tbody tr[data-row='{row}'] .name")
    assert each(page, ".curve.raised", "+it.dataset.row") == [row]
    assert (len(boxes(page, ".curve.dimmed")), len(boxes(page, ".band"))) == (19, 1)
    assert texts(page, "figure .label")[0].split()[0] == str(row + 1)
    page.click(".clear")
    assert not boxes(page, ".curve.dimmed, img")


def test_picking_a_row_opens_a_chart_that_has_its_curve(job, visit):
    page = visit(job.report)
    page.click("nav button:text-is('Advice')")
    page.click("tbody .name:text-is('sarsa')")
    page.mouse.move(0, 0)  # Whatever row is under it stands out too.
    assert len(boxes(page, ".curve.raised")) == 1


def test_rows_sort_best_first_and_then_the_other_way(sweep, visit):
    page, heading = visit(sweep.report), "Frozen final (s)"
    for is_reversed in (True, False):
        page.click(f"thead button:text-is('{heading}')")
        holds = [float(text.split()[0]) for text in column(page, heading) if text]
        assert holds == sorted(holds, reverse=is_reversed)
        assert len(set(holds)) > 10


@pytest.mark.parametrize("is_dark", [False, True])
def test_it_is_legible_on_any_screen_in_any_light(sweep, visit, is_dark):
    page = visit(sweep.report, is_dark)
    assert page.evaluate("document.documentElement.scrollWidth") <= visit.screen["width"]
    assert page.evaluate("visualViewport.scale") == 1
    assert min(each(page, "text, td, dd, p", "parseFloat(getComputedStyle(it).fontSize)")) >= 12
    paper, ink = brightness(page, "backgroundColor"), brightness(page, "color")
    assert (ink - paper if is_dark else paper - ink) > 0.7


def test_the_real_servers_own_log_is_reported(visit):
    shutil.copy(RECORDINGS / "version-6.kwy", "theirs.kwy")
    assert command("report", "theirs.kwy", "--out", "a") == 0
    page = visit("a/report.html")
    assert texts(page, ".verdict")[0].startswith("No transfer was tried here")
    assert len(boxes(page, "figure .curve")) == len(boxes(page, "tbody tr")) == 1


def test_no_figure_is_left_of_a_method_that_was_removed():
    for name, source in (("plain", None), ("advised", "best-3v2")):
        keepaway.train("4v3", backend="sim", hours=0.1, source=source, out=name)
    for runs, has_advice in ((["plain", "advised"], True), (["plain"], False)):
        keepaway.report(runs, out="a")
        assert Path("a/figures/4v3-advice.svg").exists() == has_advice
