"""How fast each lab answers in a real browser, beside a bare slider and the usual `@interact`.

    python benchmarks/labs.py                                   # every lab
    python benchmarks/labs.py grow "dl.labs.gain(dl.load('watermelon'))"

Needs Chromium on PATH, and Graphviz's `dot` for the `@interact` baseline alone.
"""

import argparse
import os
import shutil
import sys
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browser

import dtree_lab as dl

LABS = dl.labs.__all__
ROUNDS, STEPS, WARM_UP_STEPS = 2, 16, 2
DRAGS, DRAG_SECONDS, SWEEP_SECONDS = 4, 1.5, 0.6

BARE = """
import ipywidgets as w

slider, label = w.IntSlider(20, 1, 39), w.HTML("20")
w.dlink((slider, "value"), (label, "value"), str)
w.VBox([slider.add_class("dl-main"), label.add_class("dl-frame")])
"""

INTERACT = """
import os

import graphviz
import ipywidgets as w
import matplotlib.pyplot as plt
import numpy as np

os.environ["PATH"] = {dot_folder!r} + os.pathsep + os.environ["PATH"]

def entropy(p):
    return -p * np.log2(p) - (1 - p) * np.log2(1 - p)

@w.interact(yes=w.IntSlider(20, 1, 39).add_class("dl-main"))
def show(yes):
    p, grid = yes / 40, np.linspace(0.001, 0.999, 200)
    _, (curve, bars) = plt.subplots(1, 2, figsize=(8, 3))
    curve.plot(grid, entropy(grid))
    curve.plot(p, entropy(p), "o")
    curve.set(xlabel="share of yes", ylabel="entropy")
    bars.barh(["outlook", "humidity", "wind", "temperature"], entropy(p) / np.arange(2, 6))
    bars.set(xlabel="gain", xlim=(0, 1))
    plt.show()
    tree = graphviz.Digraph()
    for node in range(10):
        tree.node(str(node), f"{{yes + node}} rows")
    tree.edges((str((node - 1) // 3), str(node)) for node in range(1, 10))
    display(tree)
"""

# Times are taken inside the page, so that Playwright's own delay is left out. A task queued from
# an animation frame runs once that frame has been painted.
WATCH = """(output, [picture, lastPart]) => {
    const log = window.log = {paints: [], moves: 0, heights: []};
    for (const type of ['keydown', 'pointerup'])
        addEventListener(type, event => { log[type] = event.timeStamp }, true);
    const frame = output.querySelector(picture), painted = new MessageChannel();
    painted.port1.onmessage = () => log.paints.push(performance.now());
    let waiting = false;
    new MutationObserver(() => {
        if (waiting) return;
        waiting = true;
        requestAnimationFrame(() => {
            waiting = false;
            if (frame.querySelector(lastPart)) painted.port2.postMessage(0);
        });
    }).observe(frame, {childList: true, subtree: true});
    const handle = output.querySelector('.dl-main .noUi-handle');
    let value;
    new MutationObserver(() => {
        log.moves += value !== handle.ariaValueNow;
        value = handle.ariaValueNow;
    }).observe(handle, {attributeFilter: ['aria-valuenow']});
    new ResizeObserver(() => log.heights.push(output.offsetHeight)).observe(output);
}"""

# Waits in the page, because asking the kernel whether it is idle would add to the time measured.
SETTLE = """async () => {
    const started = performance.now();
    while (!log.paints.length || performance.now() - log.paints.at(-1) < 100) {
        if (performance.now() - started > 20000) throw Error('the slider changed no picture');
        await new Promise(done => setTimeout(done, 50));
    }
}"""


def record(notebook, gesture):
    """What the page logged from the start of a gesture until all was quiet."""
    notebook.page.evaluate("log.paints = []; log.moves = 0")
    gesture()
    notebook.page.evaluate(SETTLE)
    return notebook.idle().page.evaluate("log")


def step_times(notebook):
    """Steps to one end of the slider and then back, so that no cache sees the same few values."""
    handle, key = notebook.slider().locator(".noUi-handle"), "ArrowRight"
    for _ in range(WARM_UP_STEPS + STEPS):
        low, now, high = handle.evaluate("h => [+h.ariaValueMin, +h.ariaValueNow, +h.ariaValueMax]")
        key = "ArrowLeft" if now >= high else "ArrowRight" if now <= low else key
        log = record(notebook, lambda key=key: handle.press(key))
        yield log["paints"][-1] - log["keydown"]


def drag(notebook):
    """Frames a second, slider values a second, and milliseconds from release to the last frame."""
    move = notebook.grab(notebook.slider())

    def sweep():
        started = time.monotonic()
        while (elapsed := time.monotonic() - started) < DRAG_SECONDS:
            move(abs(elapsed / SWEEP_SECONDS % 2 - 1))
        notebook.page.mouse.up()

    log = record(notebook, sweep)
    frames = sum(paint <= log["pointerup"] for paint in log["paints"])
    lag = max(0, log["paints"][-1] - log["pointerup"])
    return frames / DRAG_SECONDS, log["moves"] / DRAG_SECONDS, lag


def open_view(course, source, picture=".dl-frame", last_part="*"):
    notebook = course.notebook(source).run_all()
    if not notebook.slider().count():
        raise SystemExit("\n".join([f"No main slider in:\n{source}", *notebook.errors()]))
    notebook.show().output().evaluate(WATCH, [picture, last_part])
    return notebook


def measure(name, notebook, baselines):
    """Print a view's line. It steps in turn with the baselines, so a slow minute slows all."""
    times = {view: [] for view in (*baselines, notebook)}
    for _ in range(ROUNDS):
        for view, steps in times.items():
            view.page.bring_to_front()
            steps += list(step_times(view))[WARM_UP_STEPS:]
    bare, interact, step = map(median, times.values())
    frames, moves, lag = map(median, zip(*[drag(notebook) for _ in range(DRAGS)], strict=True))
    heights = notebook.page.evaluate("log.heights")
    for error in notebook.errors():
        print(f"{name} showed an error: {error}", file=sys.stderr)
    low, high = min(heights), max(heights)
    cells = [
        f"`{name}`",
        f"{step:.0f}",
        f"{step / bare:.2f}",
        f"{interact / step:.1f}",
        f"{frames:.0f} / {moves:.0f}",
        f"{lag:.0f}",
        f"{low}" if low == high else f"**{low} to {high}**",
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    everything = ["bare", "interact", *LABS]
    parser.add_argument("labs", nargs="*", default=everything, help="labs' names, or cells to run")
    parser.add_argument("--dot", default="dot", help="the dot program, if it is not on PATH")
    options = parser.parse_args()
    dot = shutil.which(options.dot) or parser.error("install Graphviz, or give --dot")
    if browser.CHROMIUM is None:
        parser.error("Chromium is not on PATH")

    with browser.start() as course:
        print(f"Chromium {course.context.browser.version}, {os.cpu_count()} cores\n")
        print(
            "| View | Step, ms | Times the bare slider | Times faster than `@interact` "
            "| Frames / moves a second | Lag at release, ms | Height, px |\n"
            "|---|--:|--:|--:|--:|--:|--:|"
        )
        source = INTERACT.format(dot_folder=str(Path(dot).absolute().parent))
        views = {"bare": [BARE], "interact": [source, ".widget-output", ".jp-RenderedSVG"]}
        baselines = [open_view(course, *view) for view in views.values()]
        for name in options.labs:
            cell = f"dl.labs.{name}()" if name in LABS else name
            view = views.get(name, [f"import pandas as pd\nimport dtree_lab as dl\n{cell}"])
            notebook = open_view(course, *view)
            measure(" ".join(name.split()), notebook, baselines)
            notebook.script("await panel.sessionContext.shutdown()")
            notebook.page.close()


if __name__ == "__main__":
    main()
