"""What a command prints when it is done."""

from pathlib import Path

from keepaway.api.outcomes import Comparison, Outcome
from keepaway.cli.terminal import print_table
from keepaway.reports.tables import caption, facts_line, printable, readable_rows
from keepaway.runs.results import Run
from keepaway.searches.found import Found
from keepaway.studies.statistics import Study


def summarise(result: Path | Run | Found | Outcome | Comparison) -> None:
    if isinstance(result, Path):
        print(f"Wrote {result}")
    elif isinstance(result, Run):
        _summarise_run(result)
    elif isinstance(result, Found):
        print(
            f"Hold time on sim went from about {result.hold_seconds_before:.1f} s to"
            f" {result.hold_seconds:.1f} s, in {result.hours:,.0f} hours of play."
        )
        print(f"Wrote {result.file}")
    else:
        _summarise_study(result)


def _summarise_study(result: Outcome | Comparison) -> None:
    if isinstance(result, Outcome):
        _summarise_run(result.target)
        if result.study and result.verdict:
            _show_table(result.study, result.verdict)
    else:
        for study, verdict in zip(result.studies, result.verdicts, strict=True):
            _show_table(study, verdict)
        if result.notes:
            print("", *map(printable, result.notes), sep="\n")
    if result.report:
        print(f"\nReport: {result.report}")


def _show_table(study: Study, verdict: str) -> None:
    print(f"\n{facts_line(study)}")
    print_table(readable_rows(study))
    print(f"{caption(study)}\n\n{verdict}")


def _summarise_run(run: Run) -> None:
    record = run.record
    count, place = record["episodes"], record["backend"].replace("joined", "the joined server")
    episodes = f"{count:,} episode{'s' * (count != 1)} on {place}"
    if record["takers"] not in (None, "standard"):
        episodes += f", against the takers {record['takers']}"
    if record.get("positioning", "hand") not in (None, "hand"):
        episodes += f", positioned as {record['positioning']}"
    if run.mean_hold_seconds is None:
        print(f"No episode ended in {record['cycles']:,} cycles.")
    elif record["hold_error_seconds"] is None:
        print(f"Mean hold time {run.mean_hold_seconds:.2f} s over {episodes}.")
    else:
        hold = (
            f"{run.mean_hold_seconds:.2f} ± {record['hold_error_seconds']:.2f} s (standard error)"
        )
        print(f"Mean hold time {hold} over {episodes}.")
    if len(run.frozen):
        (first_hours, first), (last_hours, last) = run.frozen[[0, -1]]
        print(
            f"Frozen, on sim: {first:.1f} s at hour {first_hours:.3g},"
            f" and {last:.1f} s at hour {last_hours:.3g}."
        )
    if record["advice_taken"]:
        changed = record["advice_changed_action"] / record["decisions"]
        print(
            f"Advice was taken in {record['advice_rate']:.0%} of decisions,"
            f" and changed {changed:.0%}."
        )
    if record["missed_cycles"] or record["restarts"]:
        print(
            f"{record['missed_cycles']:,} cycles were missed, with {record['restarts']} restarts."
        )
    print(f"Run folder: {run.folder}")
