"""Whether a lab suits a projector: all on screen, nothing cut off, and no text under 11 px.

python tests/projector.py 'dl.labs.grow(step=-1)' --pictures FOLDER
"""

import argparse
from pathlib import Path

import browser

SCREENS = [(1024, 768, "light"), (1920, 1080, "light"), (1280, 720, "dark")]

FAULTS = Path(__file__).with_suffix(".js").read_text("utf-8")


def faults(course, cells, pictures=None):
    """What is wrong with the lab of each cell, on each screen."""
    notebook = course.notebook("import dtree_lab as dl", *cells).run_all()
    found = notebook.errors()
    for width, height, theme in SCREENS:
        notebook.theme(theme).page.set_viewport_size({"width": width, "height": height})
        for place, cell in enumerate(cells, 1):
            notebook.scroll_to(place)
            lab = notebook.output(place).locator(".dl-lab")
            if not lab.count():
                found.append(f"{cell}: no lab")
                continue
            found += [f"{cell} at {width}: {fault}" for fault in lab.evaluate(FAULTS)]
            if pictures:
                lab.screenshot(path=pictures / f"{place}-{width}.png")
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", nargs="+", help="code that ends with a lab")
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots")
    options = parser.parse_args()
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
    with browser.start() as course:
        print("\n".join(faults(course, options.cells, options.pictures)) or "No faults.")
