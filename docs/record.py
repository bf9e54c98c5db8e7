"""Record `grow` in real JupyterLab, for the README: python docs/record.py"""

import io
import sys
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browser

# A screenshot leaves the mouse out, so the page draws a ring where it is.
POINTER = """() => {
    const ring = document.body.appendChild(document.createElement('div'));
    ring.style = 'position:fixed;z-index:9999;width:22px;height:22px;margin:-13px;'
        + 'border:2px solid #e5484d;border-radius:50%;pointer-events:none';
    addEventListener('pointermove', e => Object.assign(ring.style,
        {left: `${e.clientX}px`, top: `${e.clientY}px`}), true);
}"""


def perform(notebook, lab):
    """Grow the tree and then edit a row, yielding how many ms to dwell on each frame."""
    yield 1200
    for step in range(9):
        lab.get_by_role("button", name="Next").click()
        yield 1700 if step in (0, 1, 5, 8) else 700
    move = notebook.grab(lab.locator(".dl-row .widget-slider").nth(8))
    for copies in 1, 2, 3, 4, 5, 4, 3, 2, 1:
        move(copies / 10, 3)
        yield 1800 if copies == 5 else 600


def main():
    with browser.start() as course:
        notebook = course.notebook("import dtree_lab as dl", "dl.labs.grow(step=0)").run_all()
        lab = notebook.show().output().locator(".dl-lab")
        notebook.page.evaluate(POINTER)
        frames, durations = [], []
        for duration in perform(notebook, lab):
            shot = notebook.idle().page.screenshot(clip=lab.bounding_box())
            frames.append(Image.open(io.BytesIO(shot)).convert("RGB"))
            durations.append(duration)
    path = Path(__file__).with_name("grow.gif")
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
