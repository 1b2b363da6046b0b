"""How quickly the explorer answers, measured in Chromium. Prints a Markdown table.

python benchmarks/explorer.py [--repeats 5] [--tabs 30]
"""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import unweave
from unweave.scenes import Room, demo_scene, varied_rooms

sys.path.append(str(Path(__file__).parents[1] / "tests" / "explorer"))
from driving import EXPLORER, SDR, J, Visit, chromium, serving

Figures = Iterator[tuple[str, float]]

TARGETS = {
    "Page usable after the request (s)": "≤ 2.5",
    "First point after Run (s)": "≤ 0.3",
    "Plot updates a second": "≥ 10",
    "The demo's run in the app (s)": "about 3",
    "Run in the app ÷ run in the library": "≤ 1.2",
    "Pause acts after (s)": "≤ 0.2",
    "Stop acts after (s)": "≤ 0.2",
    "New J(D) curve after releasing μ (s)": "≤ 0.3",
}
PAGE, FIRST, UPDATES, WHOLE, RATIO, PAUSE, STOP, MU = TARGETS

# Acts on a control, and reports on the page's own clock when a plot got points and when the status
# line reached a state.
WATCH = """async (control, [plot, state]) => {
  const roots = (root) => [root, ...[...root.querySelectorAll("*")].flatMap(
    (node) => (node.shadowRoot ? roots(node.shadowRoot) : []))];
  const status = roots(document).map((root) => root.querySelector("[data-state]")).find(Boolean);
  const words = () => status.shadowRoot.querySelector("p").textContent;
  const start = performance.now(), before = words(), points = [];
  const seconds = () => (performance.now() - start) / 1000;
  const source = Bokeh.documents[0].get_model_by_name(plot);
  let drawn = source.data.x;
  const note = () => {
    if (source.data.x !== drawn && source.data.x.length) points.push(seconds());
    drawn = source.data.x;
  };
  for (const signal of [source.streaming, source.change]) signal.connect(note);
  const up = new KeyboardEvent("keydown", { key: "PageUp" });
  if (control.role === "slider") control.dispatchEvent(up);
  else control.click();
  while (words() === before || !state.split(" ").includes(status.dataset.state))
    await new Promise((go) => setTimeout(go, 5));
  return { points, end: seconds() };
}"""


def watch(control: Any, state: str, plot: str = SDR) -> dict[str, Any]:
    return control.evaluate(WATCH, [plot, state])


def library_seconds(seed: int) -> float:
    scene, start = demo_scene("three"), time.perf_counter()
    unweave.separate(scene.mixture, scene.rate, 3, seed=seed, references=scene.references)
    return time.perf_counter() - start


def measure_run(browser: Any, url: str, seed: int) -> Figures:
    """A new seed each time, so that the server has no stage to reuse."""
    library = library_seconds(seed)
    visit = Visit(browser, f"{url}?demo=three&seed={seed}")
    visit.page.locator(".transport .toggle:enabled").wait_for()
    yield PAGE, visit.page.evaluate("performance.now()") / 1000
    visit.wait("ready")
    visit.page.wait_for_timeout(1000)
    run = watch(visit.button("Run"), "finished")
    points = run["points"]
    yield FIRST, points[0]
    yield UPDATES, (len(points) - 1) / (points[-1] - points[0])
    yield WHOLE, run["end"]
    yield RATIO, run["end"] / library
    visit.page.wait_for_timeout(2000)
    slider = visit.page.get_by_role("slider", name="Step size μ")
    yield MU, watch(slider, "finished", J)["points"][0]
    visit.page.context.close()


def measure_interruptions(browser: Any, url: str, seed: int) -> Figures:
    visit = Visit(browser, f"{url}?preset=em-mu&seed={seed}")
    visit.wait("ready")
    watch(visit.button("Run"), "running")
    yield PAUSE, watch(visit.button("Pause"), "paused pausing")["end"]
    visit.page.wait_for_timeout(1500)
    watch(visit.button("Resume"), "running")
    yield STOP, watch(visit.button("Stop"), "stopped stopping")["end"]
    visit.page.context.close()


def measure_exports(browser: Any, url: str, seed: int) -> Figures:
    visit = Visit(browser, f"{url}?demo=three&seed={seed}")
    visit.run(1)
    visit.choose("tab", "Runs")
    for name in ("Handout", "For a paper"):
        visit.button(name).wait_for()
        start = time.perf_counter()
        visit.download(name).path()
        yield f"{name}: downloaded after (s)", time.perf_counter() - start
    visit.page.context.close()


def measure_study(browser: Any, url: str, seed: int) -> Figures:
    rooms, start = varied_rooms(Room.around(2), 9), time.perf_counter()
    unweave.tune(rooms, "fdica-manifold", trials=30, seed=seed, progress=False)
    library = time.perf_counter() - start
    visit = Visit(browser, f'{url}?room={{"talkers":2}}&preset=fdica-manifold&seed={seed}')
    visit.choose("tab", "Tune")
    visit.enter("trials", 30)
    start = time.perf_counter()
    visit.control("grid").click()
    visit.control("conclusion").wait_for()
    yield "A study in the app ÷ in the library", (time.perf_counter() - start) / library
    visit.page.context.close()


def measure_class(browser: Any, url: str, tabs: int) -> Figures:
    visits = [Visit(browser, url) for _ in range(tabs)]
    for visit in visits:
        visit.wait("ready")
    buttons = [visit.button("Run").element_handle() for visit in visits]
    start = time.perf_counter()
    for button in buttons:
        button.evaluate("button => button.click()")
    for visit in visits:
        visit.wait("finished")
    yield f"{tabs} tabs press Run: all have their result after (s)", time.perf_counter() - start
    computed = 0
    for visit in visits:
        visit.choose("tab", "Runs")
        visit.says("runs", "#1")
        computed += not visit.control("runs").get_by_text("reused").count()
    yield f"{tabs} tabs press Run: runs computed from the start", computed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--tabs", type=int, default=30)
    options = parser.parse_args()
    figures = defaultdict(list)
    measures = (measure_run, measure_interruptions, measure_exports, measure_study)
    with serving(EXPLORER) as url, chromium() as browser:
        list(measure_run(browser, url, 1))  # warms up the server and the library
        for seed in range(2, 2 + options.repeats):
            for n, measure in enumerate(measures):
                for name, value in measure(browser, url, len(measures) * seed + n):
                    figures[name].append(value)
        for name, value in measure_class(browser, url, options.tabs):
            figures[name].append(value)
    print("| Figure | Median | Range | Target |\n|---|---|---|---|")
    for name, values in figures.items():
        spread = f"{min(values):.2f} to {max(values):.2f}" if len(values) > 1 else ""
        print(f"| {name} | {median(values):.3g} | {spread} | {TARGETS.get(name, '')} |")


if __name__ == "__main__":
    main()
