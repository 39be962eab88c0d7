"""Putting a site into a folder, where only what an earlier report wrote may be replaced."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

_MANIFEST = ".symverify-report.json"  # each file that was written, with its digest


class NoRoom(Exception):
    """The site cannot be written without harm to other files."""


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _ours(folder: Path) -> set[Path]:
    """The files that an earlier report wrote, and that nobody has changed since."""
    manifest = folder / _MANIFEST
    if not manifest.is_file():
        return set()
    try:
        digests = dict(json.loads(manifest.read_bytes()))
    except (ValueError, TypeError):
        raise NoRoom(f"{manifest}: damaged; choose another folder") from None
    files = {folder / str(name): digest for name, digest in digests.items()}
    inside = (f for f in files if f.resolve().is_relative_to(folder.resolve()) and f.is_file())
    return {manifest, *(file for file in inside if _digest(file) == files[file])}


def require_room(folder: Path, names: Iterable[str] = ("index.html",)) -> None:
    ours = _ours(folder)
    for name in (*names, _MANIFEST):
        file = folder / name
        for parent in (folder / part for part in Path(name).parents):
            is_link = parent.is_symlink() and parent != folder
            if is_link or (parent.exists() and not parent.is_dir()):
                raise NoRoom(f"{parent}: not a folder; choose another place for the report")
        if file.is_symlink() or (file.exists() and file not in ours):
            raise NoRoom(
                f"{file}: not as symverify wrote it, so not replaced; choose another folder"
            )


def install(site: Path, folder: Path) -> None:
    """Nothing is written unless all of the site can be."""
    files = (file for file in sorted(site.rglob("*")) if file.is_file())
    digests = {file.relative_to(site).as_posix(): _digest(file) for file in files}
    require_room(folder, digests)
    for file in _ours(folder) - {folder / _MANIFEST}:
        file.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MANIFEST).write_text(json.dumps(digests, indent=1))
    # Not copytree, which would give the user's folder the permissions of the scratch folder.
    for name in digests:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(site / name, folder / name)
