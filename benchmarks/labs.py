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
from dataclasses import dataclass
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browser

LABS = [
    *["walk", "surprise", "entropy", "redundancy", "split", "gain", "grow"],
    *["threshold", "missing", "prune", "boost", "compare", "workbench"],
]
STEPS, WARM_UP_STEPS = 32, 4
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


@dataclass(frozen=True)
class Result:
    step: float
    frames: float
    moves: float
    lag: float
    heights: tuple[int, int]


def record(notebook, gesture):
    """What the page logged from the start of a gesture until all was quiet."""
    notebook.page.evaluate("log.paints = []; log.moves = 0")
    gesture()
    notebook.page.evaluate(SETTLE)
    return notebook.idle().page.evaluate("log")


def step_times(notebook):
    handle = notebook.slider().locator(".noUi-handle")
    at_end = handle.evaluate("handle => +handle.ariaValueNow >= +handle.ariaValueMax")
    keys = ["ArrowLeft", "ArrowRight"] if at_end else ["ArrowRight", "ArrowLeft"]
    for key in keys * ((WARM_UP_STEPS + STEPS) // 2):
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


def measure(course, source, picture=".dl-frame", last_part="*"):
    notebook = course.notebook(source).run_all()
    if not notebook.slider().count():
        raise SystemExit("\n".join([f"No main slider in:\n{source}", *notebook.errors()]))
    notebook.show().output().evaluate(WATCH, [picture, last_part])
    step = median(list(step_times(notebook))[WARM_UP_STEPS:])
    frames, moves, lag = map(median, zip(*[drag(notebook) for _ in range(DRAGS)], strict=True))
    heights = notebook.page.evaluate("log.heights")
    for error in notebook.errors():
        print(f"{source}\nshowed an error: {error}", file=sys.stderr)
    course.close_notebooks()
    return Result(step, frames, moves, lag, (min(heights), max(heights)))


def print_row(name, result, bare, interact):
    low, high = result.heights
    cells = [
        f"`{name}`",
        f"{result.step:.0f}",
        f"{result.step / bare.step:.2f}",
        f"{interact.step / result.step:.1f}",
        f"{result.frames:.0f} of {result.moves:.0f}",
        f"{result.lag:.0f}",
        f"steady at {low}" if low == high else f"**moves, {low} to {high}**",
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("labs", nargs="*", default=LABS, help="names of labs, or cells to run")
    parser.add_argument("--dot", default="dot", help="the dot program, if it is not on PATH")
    parser.add_argument("--baselines-only", action="store_true")
    options = parser.parse_args()
    dot = shutil.which(options.dot) or parser.error("install Graphviz, or give --dot")
    if browser.CHROMIUM is None:
        parser.error("Chromium is not on PATH")

    with browser.start() as course:
        print(f"Chromium {course.context.browser.version}, {os.cpu_count()} cores\n")
        print(
            "| View | Step, ms | Times the bare slider | Times faster than `@interact` "
            "| Frames of slider moves, a second | Lag at release, ms | Height, px |\n"
            "|---|--:|--:|--:|--:|--:|---|"
        )
        bare = measure(course, BARE)
        source = INTERACT.format(dot_folder=str(Path(dot).absolute().parent))
        interact = measure(course, source, ".widget-output", ".jp-RenderedSVG")
        print_row("bare slider", bare, bare, interact)
        print_row("@interact", interact, bare, interact)
        for name in [] if options.baselines_only else options.labs:
            cell = f"dl.labs.{name}()" if name in LABS else name
            result = measure(course, f"import pandas as pd\nimport dtree_lab as dl\n{cell}")
            print_row(" ".join(name.split()), result, bare, interact)


if __name__ == "__main__":
    main()
