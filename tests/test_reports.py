"""The measures, and that only like is pooled or compared with like."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import keepaway
from helpers import command, record, results
from keepaway.reports.tables import readable_rows
from keepaway.reports.verdict import verdict
from keepaway.studies.arms import Arm, Trial
from keepaway.studies.experiment import Yardsticks
from keepaway.studies.statistics import study

GAME = {"task": "4v3", "field": "25x25", "vision": "360"}


def train(out, task="3v2", hours=0.3, **options):
    return keepaway.train(task, backend="sim", hours=hours, out=out, record="none", **options)


def write_log(path, episodes, cycles=50, field=28):
    Path(path).parent.mkdir(exist_ok=True)
    rows = "".join(f"{n + 1} {n * cycles} {(n + 1) * cycles} {cycles} t\n" for n in range(episodes))
    Path(path).write_text(f"# Keepers: 4\n# Takers:  3\n# Region:  {field} x {field}\n#\n{rows}")


def rows_of(comparison):
    return [[(m.arm.name, len(m.arm.trials)) for m in each.measures] for each in comparison.studies]


def steps(*seconds):
    """A trial with an hour of episodes of each length."""
    durations = np.concatenate([np.full(3600 // length, 10 * length) for length in seconds])
    return Trial(durations, int(durations.sum()))


def test_measures_worked_by_hand():
    plain = Arm(GAME, "sarsa", "sim", [steps(4, 4, 5, 8)] * 2, is_plain_sarsa=True)
    helped = Arm(GAME, "prior", "sim", [steps(9, 9, 9, 10), steps(5, 5, 6, 6)], source_hours=1.5)
    (found,) = study([plain, helped])
    baseline, other = found.measures
    assert (found.threshold, found.window) == (8, 1)
    assert (baseline.area.mean, baseline.target_hours.mean, baseline.reached) == (21, 4, 2)
    assert (other.start, other.jump_start, other.final) == ((7, 5, 9), (3, 1, 5), (8, 6, 10))
    # Their mean is 7.5 s until hour 3, and only at the very end 8.
    assert (other.reached, other.target_hours, other.total_hours.mean) == (1, (4, 1, 4), 5.5)
    assert (other.target_speed_up, other.total_speed_up.mean) == ((1, 1, 4), 4 / 5.5)


def frozen(name, *curves, **details):
    """Four hours of poor play, with these frozen levels at hours 0, 1, 2 and 4."""
    trials = [
        replace(
            steps(3, 3, 3, 3),
            frozen=np.column_stack([[0, 1, 2, 4], curve]),
            settings={"seed": seed},
        )
        for seed, curve in enumerate(curves)
    ]
    return Arm(GAME, name, "sim", trials, is_plain_sarsa=name == "sarsa", learner=name, **details)


def test_time_comes_from_the_frozen_curve_has_no_floor_and_the_level_must_be_kept():
    (found,) = study(
        [
            frozen("sarsa", [4, 5, 6, 7], [4, 5, 6, 9]),
            frozen("at once", [9, 9, 9, 9], [10, 9, 9, 9], source_hours=0.5),
            frozen("spike", [4, 20, 6, 10], [4, 20, 6, 10]),
            frozen("tied", [7, 11, 11, 11], [7, 11, 11, 11], source_hours=0.25),
            frozen("tied", [4, 6, 10, 10], [4, 6, 10, 10]),
            frozen("falls", [9, 9, 9, 5], [9, 9, 9, 5]),
        ]
    )
    assert (found.threshold, found.is_frozen) == (8, True)
    assert [each.target_hours.mean for each in found.measures] == [4, 0, 3, 0.25, 1.5, 4]
    _, at_once, spike, tied, _, falls = found.measures
    assert (at_once.target_speed_up, at_once.total_speed_up, at_once.frozen_start.mean) == (
        None,
        (8, 8, 8),
        9.5,
    )
    assert spike.target_hours == (3, 2.5, 3.5)  # The threshold is itself uncertain: 7 to 9.
    assert (tied.total_speed_up.mean, tied.transfer_speed_up.mean) == (8, 3)
    assert (at_once.transfer_speed_up, falls.speed_up_bound) == (None, "≤")


def test_rows_are_tested_in_pairs_by_seed_and_corrected_for_their_number():
    rng = np.random.default_rng(0)
    luck = rng.normal(8, 2, (6, 1))
    curves = [luck + gain + rng.normal(0, 0.2, (6, 4)) for gain in (0, 0.6, 0.1)]
    arms = [frozen(name, *own) for name, own in zip(("sarsa", "a", "b"), curves, strict=True)]
    tests = study(arms)[0].differences
    assert (len(tests), tests[1].measure, tests[1].paired_seeds) == (9, "final", 6)
    assert tests[1].p == pytest.approx(stats.ttest_rel(curves[0][:, -1], curves[1][:, -1]).pvalue)
    least, second = sorted(tests, key=lambda each: each.p)[:2]
    assert (least.corrected_p, second.corrected_p) == pytest.approx(
        (9 * least.p, max(9 * least.p, 8 * second.p))
    )
    unseeded = replace(arms[1], trials=[replace(trial, settings={}) for trial in arms[1].trials])
    welch = stats.ttest_ind(curves[0][:, -1], curves[1][:, -1], equal_var=False).pvalue
    assert study([arms[0], unseeded])[0].differences[1].p == pytest.approx(welch)


def test_the_threshold_is_the_baselines_level_at_30_hours():
    plain = Arm(GAME, "sarsa", "sim", [steps(*[4] * 29, 6, 9, 9)], is_plain_sarsa=True)
    assert study([plain])[0].threshold == 6
    hours = study([plain], Yardsticks(threshold=9))[0].measures[0].target_hours
    assert hours == (pytest.approx(31, abs=0.1), None, None)


def test_a_speed_up_is_a_bound_if_one_side_fell_short_and_nothing_if_both_did():
    plain = Arm(GAME, "sarsa", "sim", [steps(4, 4, 4, 9), steps(4, 4, 4, 5)], is_plain_sarsa=True)
    quick, slow = (
        Arm(GAME, name, "sim", [steps(*[hold] * 4)] * 2) for name, hold in (("a", 9), ("b", 5))
    )
    headings, *rows = readable_rows(study([plain, quick, slow], Yardsticks(threshold=9))[0])
    assert [row[headings.index("Speed-up")] for row in rows] == ["", "≥4.00 [4.00, 4.00]", ""]


def test_the_baseline_is_the_best_plain_sarsa_or_the_one_named():
    arms = [
        Arm(GAME, name, "sim", [steps(4, 4, 4, final)], is_plain_sarsa=True)
        for name, final in (("weak", 5), ("strong", 8))
    ]
    (best,), (named,) = study(arms), study(arms, Yardsticks(baseline="weak"))
    assert (best.threshold, named.threshold) == (8, 5)
    assert "The baseline is strong, the best at 4 h of 2 rows of plain SARSA." in best.notes
    assert "The baseline is weak, as named." in named.notes


@pytest.mark.parametrize(
    ("holds", "opening", "figures"),
    [
        ((8, 9), "Transfer helped here:", ("32% longer", "100% longer", "50% longer")),
        (
            (8, 5),
            "Transfer helped here at first, but",
            ("14% longer", "100% longer", "17% shorter"),
        ),
        ((4, 6), "Transfer made no clear difference", ("0% longer", "0% longer", "0% longer")),
        ((3, 5), "Transfer hurt here:", ("9% shorter", "25% shorter", "17% shorter")),
    ],
)
def test_the_verdict(holds, opening, figures):
    helped = Arm(GAME, "advice", "sim", [steps(holds[0], 6, 6, holds[1])], 10.0, "3v2")
    plain = Arm(GAME, "sarsa", "sim", [steps(4, 6, 6, 6)], is_plain_sarsa=True)
    sentence = verdict(study([helped, plain])[0])
    assert sentence.startswith(opening)
    assert sentence.endswith(
        "{} than sarsa over 4 h ({} in the first 1 h, and {} in the last).".format(*figures)
    )


@pytest.mark.parametrize(
    ("source_hours", "total", "due"), [(0.25, "8.00", "3.00"), (7.75, "0.50", "0.19")]
)
def test_the_verdict_gives_a_speed_up_as_a_ratio_even_below_one(source_hours, total, due):
    arms = [
        frozen("sarsa", *[[4, 5, 6, 8]] * 2),
        frozen("tied", *[[7, 11, 11, 11]] * 2, source_hours=source_hours, source_task="3v2"),
        frozen("tied", *[[4, 6, 10, 10]] * 2),
    ]
    assert verdict(study(arms)[0]).endswith(
        f"it reached 8 s with a speed-up of {total} [{total}, {total}] over the baseline,"
        f" of which {due} [{due}, {due}] is due to transfer."
    )


def test_runs_are_pooled_by_their_settings():
    for seed in range(3):
        train(f"all/{seed}", seed=seed, alpha=0.1 + 0.1 * (seed == 2))
    assert rows_of(keepaway.report("all")) == [[("sarsa (alpha 0.1)", 2), ("sarsa (alpha 0.2)", 1)]]


def test_each_source_has_its_row_and_sources_that_differ_only_in_seed_share_one():
    for seed in range(2):
        train(f"sources/{seed}", hours=0.05, seed=seed)
        for name, source in (("long", "best-3v2"), ("short", f"sources/{seed}")):
            train(f"all/{name}-{seed}", "4v3", method="prior", source=source, seed=seed)
    keepaway.report("all", out="a")
    found = [(row["source_task"], row["source_hours"], row["seeds"]) for row in results("a")]
    assert found == [("3v2", 200, 2), ("3v2", 0.05, 2)]
    assert (record("all/short-0")["source_task"], record("all/short-0")["source_hours"]) == (
        "3v2",
        0.05,
    )


def test_a_repeated_seed_counts_once(capsys):
    for name in "abc":
        train(f"all/{name}")
    assert command("report", "all", "--out", "r") == 0
    assert [(row["seeds"], row["final_low"]) for row in results("r")] == [(1, None)]
    assert "all/b repeats seed 0 of all/a" in capsys.readouterr().out


def test_each_game_has_its_table(capsys):
    for number, game in enumerate([{}, {"field": 30}, {"vision": "90"}]):
        train(f"all/{number}", **game)
    for field in (28, 55):
        write_log(f"all/{field}.kwy", 100, field=field)
    assert command("report", "all", "--out", "r") == 0
    printed = capsys.readouterr().out
    for title in ("25x25 m. Vision: 360", "30x30 m", "25x25 m. Vision: 90", "28x28 m", "55x55 m"):
        assert title in printed
    assert [(row["seeds"], row["target_speed_up"]) for row in results("r")] == [(1, None)] * 5


def test_a_bare_log_stands_beside_runs_of_its_field_but_is_not_measured_by_them():
    train("ours", "4v3", field=28)
    write_log("theirs.kwy", 216)
    (found,) = keepaway.report(["ours", "theirs.kwy"]).studies
    theirs = found.measures[1]
    assert (theirs.final.mean, theirs.jump_start, theirs.target_speed_up) == (5, None, None)


@pytest.mark.parametrize("alpha", [0.2, 0.3], ids=["in their row", "in its own"])
def test_a_run_that_stopped_early_leaves_the_others_figures_alone(alpha):
    def stop(_):
        raise KeyboardInterrupt

    for seed in range(2):
        train(f"all/{seed}", hours=8, seed=seed, alpha=0.2)
    keepaway.report("all", out="before")
    with pytest.raises(KeyboardInterrupt):
        train("all/cut", hours=8, seed=9, alpha=alpha, observer=stop)
    assert "all/cut stopped at" in " ".join(keepaway.report("all", out="after").notes)
    assert results("after")[0] == results("before")[0]


def test_short_and_empty_logs_are_named_and_left_out():
    for name, episodes, cycles in (
        ("a", 400, 50),
        ("b", 200, 100),
        ("cut", 4, 20),
        ("empty", 0, 1),
    ):
        write_log(f"logs/{name}.kwy", episodes, cycles)
    comparison = keepaway.report("logs")
    assert comparison.studies[0].measures[0].final.mean == 7.5
    assert [note.split()[0] for note in comparison.notes] == ["logs/empty.kwy", "logs/cut.kwy"]


def test_budgets_are_compared_only_over_the_same_span(capsys):
    train("long", hours=2)
    train("short", hours=0.2, alpha=0.3)
    assert command("report", "long", "short", "--out", "r") == 0
    assert [(row["hours"], row["jump_start"]) for row in results("r")] == [(2, None), (0.2, None)]
    assert "Span: 2 simulator h" in capsys.readouterr().out
    (common,) = keepaway.report(["long", "short"], span=0.2).studies
    (alone,) = keepaway.report(train("same", hours=0.2).folder).studies
    assert common.measures[0].area == alone.measures[0].area


def test_a_folder_with_a_run_and_a_comparison_in_it():
    train("all/deeper/run")
    Path("e.toml").write_text(
        'tasks = "3v2"\nbackend = "sim"\nhours = 0.3\nseeds = 2\nmethods = "hand"'
    )
    keepaway.compare("e.toml", out="all/study")
    assert rows_of(keepaway.report("all")) == [[("sarsa", 1), ("hand", 2)]]


@pytest.mark.figures
def test_a_report_that_was_killed_is_drawn_again_without_stale_figures(refused):
    write_log("a.kwy", 100)
    keepaway.report("a.kwy", out="r")
    Path("r/report.html").unlink()
    keepaway.report(train("run").folder, out="r")
    assert {path.name[:3] for path in Path("r/figures").iterdir()} == {"3v2"}
    Path("mine").mkdir()
    shutil.copy("a.kwy", "mine/results.csv")
    refused("already holds results", "report", "a.kwy", "--out", "mine")
