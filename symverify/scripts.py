"""Running users' claim scripts, for the command line, pytest and Sphinx alike."""

import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .claims import Claim

_IMPORT = re.compile(rb"^(\xef\xbb\xbf)?[ \t]*(import|from)\b[^\n#]*\bsymverify\b", re.MULTILINE)
_CLAIM = re.compile(rb"\bsv\.(Claim|cited)\(")  # with `sv` from a shared preamble


class ScriptError(Exception):
    """A script cannot be run, or one of its claims cannot be read: "file:line: cause"."""


def shown(path: Path) -> str:
    """A path as short as it can be while an editor can still open it."""
    path, here = path.absolute(), Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def is_script(path: Path) -> bool:
    """Whether a file that nobody named should be run: only if it uses symverify."""
    source = path.read_bytes() if path.suffix == ".py" and path.is_file() else b""
    return bool(_IMPORT.search(source) or _CLAIM.search(source))


def _cause(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    # SymPy refuses whole-number sizes that do not fit before symverify sees them, and its message
    # names neither the matrices nor their shapes.
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    if frame.f_globals.get("__name__") == "sympy.matrices.expressions._shape":
        is_product = frame.f_code.co_name == "validate_matmul_integer"
        found = frame.f_locals
        operands = (found["A"], found["B"]) if is_product else found["args"]
        names = [f"{operand} ({operand.rows}×{operand.cols})" for operand in operands]
        action = f"multiply {' by '.join(names)}" if is_product else f"add {' and '.join(names)}"
        return f"ShapeError: cannot {action}"
    return f"{type(error).__name__}: {error}"


@contextmanager
def blamed_on(file: Path, line: int | None = None) -> Iterator[None]:
    """Turn any failure into a ScriptError at the innermost line of the user's own files."""
    try:
        yield
    except ScriptError:
        raise
    except (Exception, SystemExit) as error:
        folder = file.absolute().parent
        for frame in traceback.extract_tb(error.__traceback__):
            if Path(frame.filename).parent == folder:
                file, line = Path(frame.filename), frame.lineno
        if isinstance(error, SyntaxError) and error.filename and Path(error.filename).is_file():
            file, line = Path(error.filename), error.lineno
        raise ScriptError(f"{shown(file)}:{line or 1}: {_cause(error)}") from error


class Loader:
    """Runs each script once, with its folder and `search` importable.

    The modules that come from those folders are kept here and out of `sys.modules`. So two folders
    can each have a `model.py`, and a new Loader sees the files as they are now.
    """

    def __init__(self, search: Iterable[Path] = ()) -> None:
        self._search = [folder.resolve() for folder in search]
        self._modules: dict[Path, dict[str, ModuleType]] = {}  # by folder, then by name
        self._scripts: dict[Path, ModuleType] = {}

    def claims(self, path: Path) -> list["Claim"]:
        from .claims import claims_of

        return claims_of(self.module(path))

    def module(self, path: Path) -> ModuleType:
        path = path.resolve()
        if not path.is_file():
            raise ScriptError(f"{shown(path)}: no such file")
        if path not in self._scripts:
            with self.importable(path), blamed_on(path):
                self._scripts[path] = self._run(path)
        return self._scripts[path]

    def sources(self, path: Path) -> list[Path]:
        """The files that the script at `path` may have imported, with itself."""
        kept = (self._modules.get(root, {}) for root in self._roots(path.resolve()))
        files = (vars(module).get("__file__") for modules in kept for module in modules.values())
        return [path, *(Path(file) for file in files if file)]

    def _roots(self, path: Path) -> list[Path]:
        root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        return list(dict.fromkeys([root, path.parent, *self._search]))

    def _run(self, path: Path) -> ModuleType:
        parts = path.relative_to(self._roots(path)[0]).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        for known in (name, path.stem):
            if getattr(sys.modules.get(known), "__file__", None) == str(path):
                return sys.modules[known]
        # A script may be called copy.py, and must not replace that module.
        is_taken = name in sys.modules or name in sys.stdlib_module_names
        module = ModuleType(f"{name}_script" if is_taken else name)
        module.__file__, module.__package__ = str(path), ".".join(parts[:-1])
        sys.modules[module.__name__] = module
        try:
            # From the source: cached bytecode misses an edit that keeps the size and the second.
            exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[module.__name__]
            raise
        return module

    @contextmanager
    def importable(self, path: Path) -> Iterator[None]:
        """The surroundings in which code from the script at `path` runs."""
        roots = self._roots(path.resolve())
        before, settings = set(sys.modules), (sys.path[:], sys.argv, sys.dont_write_bytecode)
        for root in roots:
            for name, module in self._modules.get(root, {}).items():
                sys.modules.setdefault(name, module)
        sys.path[:0], sys.argv, sys.dont_write_bytecode = map(str, roots), [str(path)], True
        try:
            # Standard output is for the report, and a script's `chdir` must end with the script.
            with redirect_stdout(sys.stderr), chdir(Path.cwd()):
                yield
        finally:
            new = {name: sys.modules[name] for name in set(sys.modules) - before}
            homes = {name: _home(name, module, roots) for name, module in new.items()}
            sys.path[:], sys.argv, sys.dont_write_bytecode = settings
            for name, home in homes.items():
                if home:
                    self._modules.setdefault(home, {})[name] = sys.modules.pop(name)


def _home(name: str, module: ModuleType, roots: list[Path]) -> Path | None:
    """The folder among `roots` in which the module, or its top package, lies."""
    top = name.partition(".")[0]
    if top == __package__:
        return None
    namespace = getattr(module, "__dict__", {})
    places = [namespace.get("__file__") or "", *namespace.get("__path__", ())]
    for root in roots:
        if any(p.parent == root or p.is_relative_to(root / top) for p in map(Path, places)):
            return root
    return None
