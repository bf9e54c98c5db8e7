"""From the bytes of a text file, or from pasted text, to a grid of cells."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from dtree_lab.data.formats import ARFF, PYTHON, arff_grid, python_grid
from dtree_lab.data.grid import MARK, Grid, check_size
from dtree_lab.data.question import Choice, Question, ReadOptions
from dtree_lab.data.spelling import as_number

SAMPLE = 20_000  # characters in which to look for the format, the separator and the widest line
ALIGNED = "  "  # two or more spaces, between cells that may hold single ones
SEPARATORS = ["\t", "|", ";", "；", "，", ",", ALIGNED, " "]  # the first of equals wins
# GB2312 is the everyday part of GBK, in which nearly any bytes are valid. The rest are its rivals.
CANDIDATES = ["ascii", "utf_8", "utf_16", "gb2312", "cp1252", "cp949"]
KOREAN_LEAD = 0.06  # Korean has GBK's bytes, so it is a rival only if it reads this much better
OFFERED_ENCODINGS = ["utf-8", "gb18030", "cp1252", "big5", "cp932", "cp949", "cp1250", "cp1251"]

MARKUP = re.compile(r"""(?i)\s*(<(!doctype|html|table|\?xml)|(\w+ *= *)?(\[\s*)?\{\s*["'])""")
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
LATEX_ROW = re.compile(r"&.*\\\\\s*(\\hline\s*)?$", re.MULTILINE)
LATEX_COMMAND = re.compile(
    r"(?m)\\(begin|end|caption|label|cline|centering).*|\\(hline|\w+rule)|\\\\|(?<!\\)[%$](?!.*&).*"
)


def decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    try:
        return data.decode(encoding or _encoding(data, notes))
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"The file cannot be read as {encoding} ({error}). Try another encoding=."
        ) from None


def _encoding(data: bytes, notes: list[str]) -> str:
    """Unicode if the library accepts it, or GBK if that has no rival, or a question."""
    from charset_normalizer import from_bytes

    # It judges the header, where the words are. A lower threshold refuses French, even in UTF-8.
    found = from_bytes(data, steps=1, chunk_size=64, threshold=0.8, cp_isolation=CANDIDATES)
    chaos = {match.encoding: match.chaos for match in found}
    if unicode := [name for name in chaos if name in ("ascii", "utf_8", "utf_16")]:
        return unicode[0]
    as_korean = chaos.pop("cp949", np.inf)
    if list(chaos) == ["gb2312"] and chaos["gb2312"] < as_korean + KOREAN_LEAD:
        notes.append("Read the text as Chinese GBK (encoding=).")
        return "gbk"
    if b"\0" in data:
        raise ValueError("This is not a text file or a workbook. Save it as .xlsx or .csv.")
    choices: dict[str, Choice] = {}
    for name in OFFERED_ENCODINGS:
        with suppress(UnicodeError):
            words = (w[:20] for w in re.split(r'[\r\n,;\t"]', data.decode(name)) if not w.isascii())
            label = ", ".join(list(dict.fromkeys(words))[:4])
            choices.setdefault(label, Choice(label, {"encoding": name}))
    doubt = "The file does not say how its letters are coded. Which is right?"
    raise Question(doubt, list(choices.values()))


def text_grid(text: str, options: ReadOptions) -> Grid:
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    if "\r" in text or "\0" in text:
        text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    if MARK in text[:SAMPLE].partition("\n")[0]:
        return _separated_grid(text, options.get("sep") or _separator(text))
    if "```" in text[:SAMPLE]:
        text = re.sub(r"(?m)^[ \t]*```\w*[ \t]*$", "", text)
    if not text or text.isspace():
        raise ValueError("There is nothing to read: the file or the text is empty.")
    if MARKUP.match(text):
        raise ValueError("This is a web page, XML, JSON or a dict. Save the table as .xlsx.")
    if ARFF.match(text):
        return arff_grid(text)
    if PYTHON.match(text[:SAMPLE]) and "sep" not in options:
        return python_grid(text)
    text, sep = _without_notation(text, options.get("sep"))
    if options.get("ditto") is None and '"' in text:
        _check_lone_quotes(text, sep)
    return _separated_grid(text, sep, options.get("ditto", False))


def _without_notation(text: str, sep: str | None) -> tuple[str, str]:
    """The text without comments, LaTeX or Markdown's emphasis, and what separates its cells."""
    if "//" in text[:SAMPLE]:
        text = re.sub(r'(?m)^[ \t]*//.*|[ \t]//[^",;\t\n]*$', "", text)
    if declared := SEPARATOR_LINE.match(text):
        sep, text = sep or declared[1], text[declared.end() :]
    if not sep and "\\\\" in text[:SAMPLE] and LATEX_ROW.search(text[:SAMPLE]):
        text = re.sub(r"(?<!\\)&", "\t", LATEX_COMMAND.sub("", text).replace("\t", " "))
        sep, text = "\t", re.sub(r"\\\w+\{([^{}]*)\}|\\([&%$#_])|\$", r"\1\2", text)
    sep = sep or _separator(text)
    if sep == "|" or "**" in text[:SAMPLE]:
        text = re.sub(r"(?<![\w*])(\*\*|`)(\w(?:[^*`|\n]*\w)?)\1(?![\w*])", r"\2", text)
    return text, sep


def _separator(text: str) -> str:
    """The separator that gives the most lines the same number of cells."""
    lines = [line for line in text[:SAMPLE].split("\n") if line.strip()][:40]

    def regularity(sep: str) -> tuple[float, int]:
        sample, mark = _with_simple_separator("\n".join(lines), sep)
        rows = _split(sample, mark) if mark in sample else []
        if sep.strip(" ") == "" and any(c.endswith(tuple(",;|")) for r in rows[-3:] for c in r):
            return 0, 0  # the spaces are padding
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, n_lines = widths.most_common(1)[0] if widths else (0, 0)
        is_weak = sep.strip(" ") == "" or sep == "," and not re.search(r"\D,|,\D", sample)
        # Spaces also stand within titles and values, and a comma between digits may be decimal.
        return (0.7 * n_lines, 0) if is_weak else (n_lines, width)

    best = max(SEPARATORS, key=regularity)
    return best if regularity(best)[0] else ","


def _with_simple_separator(text: str, sep: str) -> tuple[str, str]:
    """The fast parser splits at one byte only."""
    if not sep.strip(" "):
        text = "\n".join(line.strip() for line in text.split("\n")).replace("\t", ALIGNED)
    if sep == ALIGNED:
        return re.sub("  +", "\x01", text), "\x01"
    if len(sep) != 1:
        raise ValueError(f"sep= takes one character, such as ';', not {sep!r}.")
    return (text, sep) if sep.isascii() else (text.replace(sep, "\x01"), "\x01")


def _check_lone_quotes(text: str, sep: str) -> None:
    """Two ditto marks would read as the quotes round one long cell, and swallow rows."""
    edge = re.escape(sep[0])
    for found in re.finditer(rf'"(?<![^\s{edge}]") *(?:{edge}|$)', text, re.MULTILINE):
        start = text.rfind("\n", 0, found.start()) + 1
        line = text[start : text.find("\n", start) + 1 or None]
        if line.count('"') == [cell.strip() for cell in line.split(sep)].count('"'):
            number = text.count("\n", 0, start) + 1
            same = Choice("It means the same as above", {"ditto": True})
            opens = Choice("It begins or ends a quoted value", {"ditto": False})
            raise Question(f'Line {number} has a " alone in a cell.', [same, opens])


def _separated_grid(text: str, sep: str, ditto: bool = False) -> Grid:
    text, mark = _with_simple_separator(text, sep)
    if ditto:
        text = re.sub(rf'(?<![^\s{re.escape(mark)}])"(?![^\s{re.escape(mark)}])', "〃", text)
    columns = list(zip_longest(*_split(text[: text.find("\n", SAMPLE) + 1 or None], mark)))
    check_size(text.count("\n"), len(columns))
    try:
        texts = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=mark,
            names=range(len(columns)),
            # Only for speed: as a category, a value that repeats is made a string just once.
            dtype={i: "category" if _repeats(c) else object for i, c in enumerate(columns)},
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise ValueError(
            f"The lines do not split into columns at {sep!r} ({str(error).strip()}). "
            'Look for an extra separator or an unclosed ", or name the separator with sep=.'
        ) from None
    grid = replace(Grid.of(texts.mask(texts == "〃").ffill() if ditto else texts), sep=sep)
    if mark != sep:
        grid.words[:] = [word.replace(mark, sep[0]) for word in grid.words]
    if grid.cells[:, -1].all():
        return grid
    # pandas pads short lines without a word, so their cells are counted if there may be any.
    return replace(grid, lengths=np.array(list(map(len, _split(text, mark)))))


def _split(text: str, sep: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f'A cell is too long ({error}). Look for an unclosed ".') from None


def _repeats(cells: tuple[str, ...]) -> bool:
    """Whether to parse as a category. With no word in it, pandas would make its values numbers."""
    words = set(cells) - {None, ""}
    return 50 < len(cells) > 2 * len(words) and any(as_number(word) is None for word in words)
