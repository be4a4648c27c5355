"""The code of a plugin's file: the file itself, and the modules of its own folder or package that it imports.

A digest must name the code that runs. So all of it is read once, found by its import statements without running any,
and then run from those very bytes. Python's own import would not do: it gives whatever module of that name the process
has met first, and trusts cached compilations. So each load gets a package of its own, such as `_rql_plugin_3`, which
stands for the folder. Its modules have an `__import__` that leads there too when they name one another in full.
"""

import ast
import builtins
import functools
import hashlib
import importlib
import itertools
import linecache
import sys
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

# The parts of a module's name below the root, which is the outermost package or else the file's folder.
_Name = tuple[str, ...]
_numbers = itertools.count(1)


def digest_of(code: bytes) -> str:
    return hashlib.sha256(code).hexdigest()


@functools.lru_cache(maxsize=256)
def _imports_in(source: bytes, path: Path) -> list[tuple[int, _Name]]:
    """Each name that might be a module, with the number of dots before it. Running the source tells of any error."""
    try:
        tree = ast.parse(source, path)
    except (SyntaxError, ValueError):
        return []
    found: list[tuple[int, _Name]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [(0, tuple(each.name.split("."))) for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            found += [(node.level, (*module, each.name)) for each in node.names]
    return found


def _place_of(stem: Path) -> Path | None:
    """The file that Python would import for a path without a suffix, or the folder of a package that has none."""
    files = [stem / "__init__.py", *(Path(f"{stem}{suffix}") for suffix in [*EXTENSION_SUFFIXES, ".py"])]
    return next(filter(Path.is_file, files), stem if stem.is_dir() else None)


class PluginCode:
    def __init__(self, path: Path) -> None:
        packages = [*itertools.takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents)]
        self._root, self._is_package = packages[-1] if packages else path.parent, bool(packages)
        self._main = (path.parent if path.name == "__init__.py" else path.with_suffix("")).relative_to(self._root).parts
        self._places: dict[_Name, Path] = {} if packages else {(): self._root}
        self._bytes: dict[Path, bytes] = {}
        # By the first word of an absolute import: what that stands for here, or None if it is someone else's.
        self._tops: dict[str, _Name | None] = {"rql": None}
        pending = [*self._add(self._main, path), self._main[:-1]]
        while pending:
            name = pending.pop()
            for length in range(len(name) + 1):
                if name[:length] in self._places:
                    continue
                if (place := _place_of(self._root.joinpath(*name[:length]))) is None:
                    break
                pending += self._add(name[:length], place)

    def _add(self, name: _Name, place: Path) -> list[_Name]:
        """Reads a module, and gives the names here that it imports."""
        self._places[name] = place
        if place.is_dir():
            return []
        source = self._bytes[place] = place.read_bytes()
        package, imported = name if place.name == "__init__.py" else name[:-1], []
        for dots, parts in _imports_in(source, place) if place.suffix == ".py" else ():
            if 0 < dots <= len(package) + 1:
                imported.append(package[: len(package) + 1 - dots] + parts)
            elif dots == 0:
                if parts[0] not in self._tops:
                    self._tops[parts[0]] = self._own_name(parts[0])
                if (top := self._tops[parts[0]]) is not None:
                    imported.append(top + parts[1:])
        return imported

    def _own_name(self, top: str) -> _Name | None:
        if self._is_package:
            return () if top == self._root.name else None
        if (place := _place_of(self._root / top)) is None:
            return None
        # The neighbours of a file that is installed by itself are other people's packages.
        if self._root.name in ("site-packages", "dist-packages") or any(self._root.glob("*.dist-info")):
            return None
        # A module from elsewhere goes first, so that a file such as site.py hides none.
        try:
            known = find_spec(top)
        except ValueError:
            return None
        places = [] if known is None else [known.origin] if known.origin else known.submodule_search_locations or []
        return (top,) if known is None or place.resolve() in (Path(each).resolve() for each in places) else None

    @functools.cached_property
    def digest(self) -> str:
        """That of a lone file is its own. That of several is of their list, as `sha256sum` would print it."""
        digests = {str(path.relative_to(self._root)): digest_of(code) for path, code in self._bytes.items()}
        if len(digests) == 1:
            return digests.popitem()[1]
        lines = "".join(f"{digests[name]}  {name}\n" for name in sorted(digests))
        return digest_of(lines.encode(errors="surrogateescape"))

    def run(self) -> ModuleType:
        """Gives the module of the plugin's file."""
        self._package = f"_rql_plugin_{next(_numbers)}"
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._modules = {self._in_full(name): place for name, place in self._places.items()}
        # The finder stays, since a function may import a module only when it is called.
        sys.meta_path.insert(0, self)
        return importlib.import_module(self._in_full(self._main))

    def _in_full(self, name: _Name) -> str:
        return ".".join([self._package, *(part.replace(".", "_") for part in name)])

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        first, *rest = name.split(".")
        if level > 0 or (top := self._tops.get(first)) is None:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(self._in_full((*top, *rest)), globals, locals, fromlist)
        return module if fromlist else sys.modules[self._in_full(top)]

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != self._package:
            return None
        if (place := self._modules.get(name)) is None:
            own = name.partition(".")[2]
            raise ModuleNotFoundError(f"the plugin has no module '{own}' that an import statement names", name=name)
        if place not in self._bytes:
            folder = ModuleSpec(name, None)
            folder.submodule_search_locations = [str(place)]
            return folder
        if place.suffix != ".py":
            return spec_from_file_location(name, place)
        return spec_from_file_location(name, place, loader=_Loader(name, place, self._bytes[place], self._builtins))


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: Path, source: bytes, own_builtins: dict[str, Any]) -> None:
        super().__init__(name, str(path))
        self._source, self._builtins = source, own_builtins

    def get_code(self, _name: str) -> CodeType:
        linecache.checkcache(self.path)
        return self.source_to_code(self._source, self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)
