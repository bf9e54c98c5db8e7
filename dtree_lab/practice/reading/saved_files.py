"""Finding the notebooks in a folder or a zip, within limits on size. Nothing is run or unpacked."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

MB = 2**20
MOST_NOTEBOOK, MOST_CODE = 20 * MB, 100_000
MOST_UNPACKED, MOST_INNER_ZIP, MOST_FILES, MOST_NESTING = 500 * MB, 50 * MB, 10_000, 3
CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
DAMAGE = (OSError, EOFError, RuntimeError, UnicodeError, zipfile.BadZipFile, zlib.error)
UTF8_NAME = 0x800  # the flag of a zip's member whose name is in UTF-8


@dataclass(frozen=True)
class NotebookCell:
    is_code: bool
    source: str
    outputs: list[Any]


@dataclass(frozen=True)
class SavedFile:
    """A file, with its cells if it is a notebook that we can read, and otherwise the reason."""

    name: PurePosixPath
    saved: tuple[int, ...] = ()  # year, month, day, hour, minute, second
    cells: tuple[NotebookCell, ...] = ()
    metadata: Any = None
    fault: str = ""


def files_in(folder: str | Path) -> list[tuple[PurePosixPath, Path]]:
    """Each file in a folder and its subfolders, with its name from there. One file will do too."""
    top = Path(folder).expanduser()
    if not top.exists():
        raise ValueError(f"There is no folder or file {str(folder)!r}.")
    base, paths = (top, sorted(top.rglob("*"))) if top.is_dir() else (top.parent, [top])
    named = ((PurePosixPath(_text(path.relative_to(base).as_posix())), path) for path in paths)
    return [(name, path) for name, path in named if not _is_clutter(name) and path.is_file()]


def notebooks_in(name: PurePosixPath, path: Path) -> Iterator[SavedFile]:
    """This file, or else each file of this zip."""
    status = path.stat()
    saved = datetime.fromtimestamp(status.st_mtime).timetuple()[:6]
    return _read(SavedFile(name, saved), status.st_size, lambda: path.open("rb"), [], 0)


def _read(
    file: SavedFile, size: int, opener: Callable[[], IO[bytes]], unpacked: list[int], depth: int
) -> Iterator[SavedFile]:
    """A zip and the zips inside it share one list of sizes, so that nesting gains nothing."""
    is_zip = file.name.suffix.lower() == ".zip"
    most = (MOST_INNER_ZIP if depth else MOST_UNPACKED) if is_zip else MOST_NOTEBOOK
    try:
        if size > most:
            raise ValueError(f"This file is too large. The limit is {most // MB} MB.")
        with opener() as opened:
            content = opened.read(size)
        if not is_zip:
            yield SavedFile(file.name, file.saved, *_notebook(content))
            return
        archive = zipfile.ZipFile(io.BytesIO(content))
        for member in _admitted(archive, most, unpacked, depth):
            if not _is_clutter(name := _name_of(member)):
                inner = SavedFile(file.name / name, member.date_time)
                opener = partial(archive.open, member)
                yield from _read(inner, member.file_size, opener, unpacked, depth + 1)
    except DAMAGE:
        yield SavedFile(file.name, fault="This file is damaged or locked, so it was not read.")
    except ValueError as error:
        yield SavedFile(file.name, fault=str(error))


def _admitted(
    archive: zipfile.ZipFile, most: int, unpacked: list[int], depth: int
) -> list[zipfile.ZipInfo]:
    members = [each for each in archive.infolist() if not each.is_dir()]
    # A member past the limit is refused alone and unread, so it costs the others nothing.
    sizes = [each.file_size if each.file_size <= MOST_INNER_ZIP else 0 for each in members]
    is_large = sum(sizes) > min(most, MOST_UNPACKED - sum(unpacked))
    if is_large or len(unpacked + sizes) > MOST_FILES or depth >= MOST_NESTING:
        raise ValueError(
            f"This zip is too large. The limits are {most // MB} MB unpacked, "
            f"{MOST_FILES:,} files and {MOST_NESTING} zips inside one another."
        )
    # Python cannot limit how much the other methods unpack in one step.
    if {each.compress_type for each in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("This zip is compressed in an unusual way. Unpack it first.")
    unpacked += sizes
    return members


def _name_of(member: zipfile.ZipInfo) -> PurePosixPath:
    """Without the flag, a name is UTF-8 from a Mac, GBK from Chinese Windows, or as it stands."""
    name = member.filename
    for encoding in () if member.flag_bits & UTF8_NAME else ("utf-8", "gbk"):
        try:
            name = member.orig_filename.encode("cp437").decode(encoding)
            break
        except UnicodeError:
            continue
    parts = name.replace("\\", "/").split("/")
    return PurePosixPath(*(part for part in parts if part != ".."))


def _is_clutter(name: PurePosixPath) -> bool:
    return any(part.startswith(".") or part.lower() in CLUTTER for part in name.parts)


def _text(pieces: Iterable[str]) -> str:
    """Without the half characters that a bad file name or JSON can hold, which cannot be saved."""
    return "".join(pieces).encode(errors="replace").decode()


def _notebook(content: bytes) -> tuple[tuple[NotebookCell, ...], Any]:
    try:
        notebook = json.loads(content)
        cells = tuple(
            NotebookCell(
                cell["cell_type"] == "code", _text(cell["source"]), [*cell.get("outputs", [])]
            )
            for cell in notebook["cells"]
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError("This file is damaged, or it is not a notebook (.ipynb).") from None
    if sum(len(cell.source) for cell in cells if cell.is_code) > MOST_CODE:
        raise ValueError(f"This notebook is too large. The limit is {MOST_CODE:,} letters of code.")
    return cells, notebook.get("metadata")
