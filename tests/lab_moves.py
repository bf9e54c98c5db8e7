"""Seeded random moves for any lab, made as the browser makes them."""

import html
import re

import ipywidgets as widgets

TYPED = ["71.5", "0.4", "?", "", "word", "<b>"]
UPLOAD = ["days.csv", b"sky,y\nsun,go\nrain,stay\nsun,go\n"]


def pick(random, options):
    options = list(options)
    return options[random.integers(len(options))]


def picture(lab):
    """All the HTML of the frame."""
    shown = lab.frame.shown
    return "".join([shown["caption"], *map("".join, shown["panels"]), shown.get("editor", "")])


def hear(lab, **message):
    """Give the lab a message from the browser, and return what it sends back."""
    sent, lab.frame.send = [], lambda content, buffers=(): sent.append((content, buffers))
    try:
        lab.frame._handle_custom_msg(message, message.pop("buffers", []))
    finally:
        del lab.frame.send
    return sent


def move_control(lab, name, random):
    widget, control = lab.bar.by_name[name], lab.controls(lab.state)[name]
    if control.role == "dl-upload":
        hear(lab, event=["set", name, UPLOAD])
    elif isinstance(widget, widgets.Button):
        if not widget.disabled:
            widget.click()
    elif isinstance(widget, widgets.Checkbox):
        widget.value = not widget.value
    elif hasattr(widget, "options"):
        widget.index = int(random.integers(len(widget.options)))
    elif isinstance(widget.value, str):
        widget.value = pick(random, TYPED)
    else:
        widget.value = pick(random, control.stops or range(widget.max + 1))


def possible_moves(lab, random):
    """What a learner could do now: {kind of move: a function that makes one}."""
    shown = lab.frame.shown
    bodies, editor = "".join(body for _, body in shown["panels"]), shown.get("editor", "")
    moves = {
        name: lambda name=name: move_control(lab, name, random) for name in lab.controls(lab.state)
    }

    def offer(kind, marks, message):
        if marks:
            moves[kind] = lambda: hear(lab, gesture=random.random(), **message(pick(random, marks)))

    def drag(mark):
        limits, element = mark
        x0, x1, y0, y1 = map(float, limits.split()[:4])
        name, *row = (re.findall(f'data-{key}="(.*?)"', element) for key in ("drag", "row"))
        place = [random.uniform(x0, x1), random.uniform(y0, y1)]
        return {"event": ["drag", name[0], *place, html.unescape("".join(row[0])), 0]}

    for kind in shown["clicks"]:
        marks = re.findall(f'data-{kind}="(.*?)"', bodies)
        offer(f"click {kind}", marks, lambda mark, k=kind: {"click": [k, html.unescape(mark)]})
    folded = re.findall(r'data-node="(-?\d+)"[^>]* data-folded', bodies)
    offer("unfold", folded, lambda node: {"click": ["folded", node]})
    plots = re.findall(r'data-axes="(.*?)"(.*?)</svg>', bodies, re.DOTALL)
    handles = [(axes, mark) for axes, b in plots for mark in re.findall("<[^>]*data-drag[^>]*", b)]
    offer("drag", handles, drag)
    lines = list(map(int, re.findall(r'data-line="(\d+)"', editor)))
    columns = sorted(set(map(int, re.findall(r'data-column="(-?\d+)"', editor))))
    offer("copies", lines, lambda line: {"event": ["copies", line, int(random.integers(5))]})
    offer(
        "cell", lines, lambda n: {"event": ["cell", n, pick(random, columns), pick(random, TYPED)]}
    )
    buttons = re.findall(r'data-set="(\w+)"(?: value="(\d+)")?', editor)
    buttons += [("undo", ""), ("undo", ""), ("reset", "")]
    offer("tool", buttons, lambda b: {"event": ["set", b[0], int(b[1]) if b[1] else None]})
    return moves


def random_move(lab, random):
    """Make a move, and return its kind."""
    kind, make = pick(random, possible_moves(lab, random).items())
    lab.error, lab.frame.shown["error"] = None, ""  # some moves send no event to clear it
    make()
    return kind
