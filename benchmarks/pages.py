"""How soon large pages open, and how smoothly they answer. Run nothing else meanwhile."""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import keepaway
from timing import time_commands

_ALPHAS = [step / 20 for step in range(1, 26)]
_SWEEP = f"""
tasks = "4v3"
backend = "sim"
hours = 2
seeds = 2
methods = [{{ method = "sarsa", alpha = {_ALPHAS}, epsilon = [0.01, 0.02, 0.03, 0.04] }}]
"""
_FRAMES = "eval 4v3 --policy team-4v3 --backend sim --hours 2.8 --record all --out long"
# Does one thing in each of 120 frames, and gives the milliseconds from each to the next.
_FRAME_TIMES = """async act => {
  const times = [], run = eval(act), frame = () => new Promise(requestAnimationFrame);
  for (let step = 0, last = await frame(); step < 120; step++) {
    run(step);
    times.push(-last + (last = await frame()));
  }
  return times.sort((one, other) => one - other);
}"""
_ACTS = {
    "picking rows": "step => document.querySelectorAll('tbody tr')[step % 100].click()",
    "sorting": "step => document.querySelectorAll('thead th')[step % 3].click()",
    "stepping": "step => forward.click()",
    "changing episodes": "step => { episode.selectedIndex = step; episode.onchange() }",
}


def measure(page: Page, path: Path, ready: str, acts: list[str]) -> str:
    began = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector(ready, state="attached")
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    cells = [f"{path.stat().st_size / 1e6:.1f} MB", f"opens in {time.perf_counter() - began:.2f} s"]
    for act in acts:
        times = page.evaluate(_FRAME_TIMES, _ACTS[act])
        cells.append(f"{act}: {times[60]:.0f} ms a frame, 95% under {times[114]:.0f} ms")
    return " | ".join(cells)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        (folder / "sweep.toml").write_text(_SWEEP)
        report = keepaway.compare(folder / "sweep.toml", out=folder / "sweep").report
        for command in (_FRAMES, "replay long --html"):
            time_commands([command.split()], folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        acts, replay = list(_ACTS), folder / "long" / "replay.html"
        print("100 rows |", measure(browser.new_page(), report, ".curve", acts[:2]))
        print("100,800 frames |", measure(browser.new_page(), replay, ".player", acts[2:]))


if __name__ == "__main__":
    main()
