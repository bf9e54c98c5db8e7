"""How fast each lab answers in a real browser, as ratios to a bare ipywidgets slider.

    python benchmarks/labs.py --quick            # grow, gain and threshold
    python benchmarks/labs.py                    # every lab, in about four minutes
    python benchmarks/labs.py "dl.labs.gain(dl.load('watermelon'))" --earlier FOLDER

Needs Chromium on PATH. FOLDER is a checkout of another version, whose labs are opened too.
The last four columns are slow to measure, so a run of every lab has them only for the quick ones.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browser

import dtree_lab as dl

QUICK = ["grow", "gain", "threshold"]
STEPS, OPENINGS = 8, 5
BARE_STEPS, BARE_STEPS_POOLED = 3, 12  # before each slider, and in the median that it is held to
DRAG_SECONDS, SWEEP_SECONDS, DELAY_SECONDS = 1.5, 0.6, 0.1

HEADINGS = [
    "Lab",
    "Opens in, ms",
    "Earlier, ms",
    "Times as fast",
    "Slider",
    "Step, ms",
    "Times the bare slider",
    "Steps not drawn ahead",
    "With none drawn ahead, times the bare slider",
    "Step with 100 ms of delay, ms",
    "Stops painted in a drag",
    "Lag at release, ms",
]

IMPORTS = "import dtree_lab as dl, ipywidgets as w, pandas as pd"
BARE = """
slider, label = w.IntSlider(20, 1, 39), w.HTML("20")
w.dlink((slider, "value"), (label, "value"), str)
w.VBox([slider.add_class("dl-main"), label.add_class("dl-scene")])
"""
BUDGET = "setattr(__import__('sys').modules['dtree_lab.labs.pace'], 'BUDGET', {})"

# Times are taken inside the page, so that Playwright's own delay is left out. A task queued from
# an animation frame runs once that frame has been painted.
PAINTED = """const painted = () => new Promise(done => requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => done(performance.now());
    channel.port2.postMessage(0);
}));"""
WATCH = (
    "output => {"
    + PAINTED
    + """
    const log = window.log = {paints: [], moves: 0};
    for (const type of ['keydown', 'pointerup'])
        addEventListener(type, event => { log[type] = event.timeStamp }, true);
    let value;
    output.addEventListener('input', () => log.moves++);
    new MutationObserver(([{target}]) => {
        log.moves += value !== target.ariaValueNow;
        value = target.ariaValueNow;
    }).observe(output, {subtree: true, attributeFilter: ['aria-valuenow']});
    let isWaiting = false, isInKey = false;
    addEventListener('keydown', () => { isInKey = true; setTimeout(() => isInKey = false) }, true);
    new MutationObserver(changes => {
        // The note on what an edit changed always waits for the kernel. The picture does not.
        const isNote = ({target, attributeName}) => attributeName === 'class'
            || target.closest?.('.dl-news');
        if (changes.every(isNote) || isWaiting) return;
        log.wasAhead ||= isInKey;
        isWaiting = true;
        requestAnimationFrame(() => isWaiting = false);
        painted().then(time => log.paints.push(time));
    }).observe(output.querySelector('.dl-scene'),
        {childList: true, subtree: true, characterData: true, attributes: true});
}"""
)
# Waits in the page, because asking the kernel whether it is idle would add to the time measured.
SETTLE = """async () => {
    const started = performance.now();
    do await new Promise(done => setTimeout(done, 50));
    while (performance.now() - (log.paints.at(-1) ?? started + 700) < 280);
    return log;
}"""
OPEN = (
    PAINTED
    + """
    const cell = panel.content.widgets.at(-1), picture = () => cell.node.querySelector('.dl-scene');
    const old = picture(), started = performance.now();
    panel.content.activeCellIndex = panel.content.widgets.length - 1;
    app.commands.execute('notebook:run-cell');
    await new Promise(done => new MutationObserver((_, observer) => {
        if (!picture()?.textContent || picture() === old) return;
        observer.disconnect();
        done();
    }).observe(cell.node, {childList: true, subtree: true}));
    return await painted() - started;
"""
)


def record(notebook, gesture):
    """What the page logged from the start of a gesture until all was quiet."""
    notebook.page.evaluate("log.paints = []; log.moves = 0; log.wasAhead = false")
    gesture()
    return notebook.page.evaluate(SETTLE)


def steps(notebook, slider, count=STEPS):
    """Milliseconds for each step, and whether it was drawn ahead. It turns at the slider's ends."""
    notebook.page.bring_to_front()
    handle, key, found = notebook.handle(slider), "ArrowRight", []
    handle.focus()
    notebook.idle()
    for _ in range(2 * count):
        if len(found) == count:
            break
        low, now, high = handle.evaluate(
            "h => [h.ariaValueMin ?? h.min, h.ariaValueNow ?? h.value, h.ariaValueMax ?? h.max]"
            ".map(Number)"
        )
        key = "ArrowLeft" if now >= high else "ArrowRight" if now <= low else key
        log = record(notebook, lambda key=key: notebook.page.keyboard.press(key))
        if log["paints"]:
            found.append((log["paints"][-1] - log["keydown"], log["wasAhead"]))
        else:  # the picture has stopped changing, as it does past a tree's full depth
            key = "ArrowLeft"
    return found


def typical(found):
    return median([milliseconds for milliseconds, _ in found] or [float("nan")])


def drag(notebook, slider):
    """Frames painted of the stops passed, and milliseconds from release to the last frame."""
    move = notebook.grab(slider)

    def sweep():
        started = time.monotonic()
        while (elapsed := time.monotonic() - started) < DRAG_SECONDS:
            move(abs(elapsed / SWEEP_SECONDS % 2 - 1))
        notebook.page.mouse.up()

    log = record(notebook, sweep)
    frames = sum(paint <= log["pointerup"] for paint in log["paints"])
    return f"{frames} of {log['moves']}", max(0, log["paints"][-1] - log["pointerup"])


def opening(notebook, source):
    """Milliseconds from running a cell again to its painted picture. It becomes the last cell."""
    notebook.page.bring_to_front()
    notebook.script("panel.content.widgets.at(-1).model.sharedModel.setSource(argument)", source)
    notebook.run_all()
    return median(notebook.idle().script(OPEN) for _ in range(OPENINGS))


def watch(notebook):
    notebook.page.bring_to_front()
    notebook.show().output().evaluate(WATCH)


def harder_cases(notebook, slider, bare_step):
    """The last four columns."""
    notebook.page.evaluate(f"socketDelay = {1000 * DELAY_SECONDS}")
    distant = typical(steps(notebook, slider, STEPS // 2))
    notebook.page.evaluate("socketDelay = 0")
    frames, lag = drag(notebook, slider)

    budget = notebook.python("__import__('sys').modules['dtree_lab.labs.pace'].BUDGET")
    notebook.python(BUDGET.format(0) + ", lab.reset(), lab._drawn.cache_clear()")
    asked = typical(steps(notebook, slider, STEPS // 2))
    notebook.python(BUDGET.format(budget) + ", lab.reset()")
    return [f"{asked / bare_step:.2f}", f"{distant:.0f}", frames, f"{lag:.0f}"]


def slider_lines(notebook, bare, bare_steps, is_thorough):
    """Each slider's cells. It steps in turn with the bare one, so a slow minute slows both."""
    watch(notebook)
    top = notebook.output().locator(".dl-controls .dl-main")
    row = notebook.output().locator("[data-line] [type=range]").first
    for kind, slider in {"top": top, "row": row}.items():
        if not slider.count():
            continue
        bare_steps += steps(bare, bare.slider(), BARE_STEPS)
        ours = steps(notebook, slider)
        step, bare_step = typical(ours), typical(bare_steps[-BARE_STEPS_POOLED:])
        n_late = sum(not ahead for _, ahead in ours)
        cells = [kind, f"{step:.1f}", f"{step / bare_step:.2f}", f"{n_late} of {len(ours)}"]
        yield cells + (harder_cases(notebook, slider, bare_step) if is_thorough else [])


def opening_cells(notebook, earlier, call):
    now = opening(notebook, f"(lab := {call})")
    function = call.partition("(")[0].rpartition(".")[2]
    if earlier is None or earlier.python(f"hasattr(dl.labs, {function!r})") == "False":
        return [f"{now:.0f}", "", ""]
    then = opening(earlier, call)
    return [f"{now:.0f}", f"{then:.0f}", f"{then / now:.1f}"]


def print_line(*cells):
    print("|", " | ".join([*cells, *[""] * (len(HEADINGS) - len(cells))]), "|", flush=True)


def report(course, names, earlier_folder, is_thorough):
    """One notebook serves every lab, since a new one takes longer to load than a lab to time."""
    bare, notebook, earlier = course.notebook(IMPORTS, ""), course.notebook(IMPORTS, ""), None
    if earlier_folder:
        first = f"import sys; sys.path.insert(0, {str(earlier_folder.resolve())!r})\n{IMPORTS}"
        earlier = course.notebook(first, "").run_all()
    print_line(*HEADINGS)
    print_line("---", *["--:"] * (len(HEADINGS) - 1))
    opens_in = opening(bare, BARE)
    watch(bare)
    bare_steps = steps(bare, bare.slider(), BARE_STEPS_POOLED - BARE_STEPS)
    frames, lag = drag(bare, bare.slider())
    step = f"{typical(bare_steps):.1f}"
    print_line("bare", f"{opens_in:.0f}", "", "", "top", step, *[""] * 4, frames, f"{lag:.0f}")
    for name in names:
        call = f"dl.labs.{name}()" if name in dl.labs.__all__ else name
        opened = opening_cells(notebook, earlier, call)
        lines = list(slider_lines(notebook, bare, bare_steps, is_thorough or name in QUICK))
        for place, cells in enumerate(lines or [[]]):
            print_line(f"`{name}`", *(["", "", ""] if place else opened), *cells)
        for error in notebook.errors():
            print(f"An error was shown: {error}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("labs", nargs="*", help="labs' names, or calls that make one")
    parser.add_argument("--quick", action="store_true", help=f"only {', '.join(QUICK)}")
    parser.add_argument("--earlier", type=Path, help="another version's folder")
    options = parser.parse_args()
    if browser.CHROMIUM is None:
        parser.error("Chromium is not on PATH")

    with browser.start() as course:
        print(f"Chromium {course.context.browser.version}, {os.cpu_count()} cores\n")
        names = options.labs or (QUICK if options.quick else dl.labs.__all__)
        report(course, names, options.earlier, is_thorough=bool(options.labs))


if __name__ == "__main__":
    main()
