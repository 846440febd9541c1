"""The files to import from paths on disk, which may be a CrewAI project's folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from designer.importers.files import refused
from swarmstudio.engine import teamfile
from swarmstudio.engine.teamfile import TeamFileError
from swarmstudio.errors import Refused

_DEEPEST = 6
_NOT_THE_PROJECT = ("node_modules", "venv", "site-packages", "__pycache__", "tests")
_OF_A_CREW = re.compile(rb"crewai|pydantic|@tool")
_MAKES_A_CREW = re.compile(rb"\bCrew\(")
_YAML_NAME = re.compile(rb"""["'](?:\./)?([\w./-]{1,200}\.ya?ml)["']""")
_PLAIN_FOLDERS = ("config", "src", "")


def read_paths(paths: Sequence[Path]) -> tuple[dict[str, str], str]:
    """The text of each file by its path, and a name for a team that has none."""
    found = [file for path in paths for file in (_crew_in(path) if path.is_dir() else [path])]
    if len(found) == 1 and found[0].stem.lower() in ("agents", "tasks", "crew"):
        found = _with_python(_crew_files(found[0].parent) or _crew_files(found[0].parent / "config")) or found
    texts = {}
    for path in found:
        try:
            texts[str(path)] = teamfile.read_text(path)
        except TeamFileError as error:
            raise refused(str(path), error) from None
    named = found[0].stem if len(found) == 1 else _project_name(found[0])
    return texts, named.replace("_", " ").replace("-", " ").strip().capitalize()


def _folders(folder: Path) -> Iterator[Path]:
    for root, inner, _ in os.walk(folder):
        is_deep = len(Path(root).relative_to(folder).parts) >= _DEEPEST
        inner[:] = [name for name in sorted(inner) if not (is_deep or name.startswith(".") or name in _NOT_THE_PROJECT)]
        yield Path(root)


def _python_in(folder: Path, marked: re.Pattern[bytes] = _OF_A_CREW) -> list[Path]:
    files = (file for inner in _folders(folder) for file in sorted(inner.glob("*.py")) if file.is_file())
    return [file for file in files if marked.search(file.read_bytes())]


def _with_python(crew: list[Path]) -> list[Path]:
    """A crew's Python is beside its YAML files, or beside their `config` folder."""
    if not crew or crew[0].suffix not in (".yaml", ".yml"):
        return crew
    home = crew[0].resolve().parent
    return crew + _python_in(home.parent if home.name == "config" else crew[0].parent)


def _crew_in(folder: Path) -> list[Path]:
    crews = list(filter(None, map(_crew_files, _folders(folder))))
    if not crews and _python_in(folder, _MAKES_A_CREW):
        python = _python_in(folder)
        return python + _yaml_named_in(python, folder)
    if not crews:
        raise Refused(
            f"{folder}: This folder holds no crew.jsonc, no agents.yaml with a tasks.yaml, and no `Crew(...)`."
        )
    if len(crews) > 1:
        choices = ", ".join(str(crew[0].parent) for crew in crews)
        raise Refused(f"{folder}: This folder holds several crews. Name one of: {choices}")
    return _with_python(crews[0])


def _yaml_named_in(python: list[Path], folder: Path) -> list[Path]:
    """A project that loads its own texts may call the files anything."""
    named = {os.fsdecode(name) for file in python for name in _YAML_NAME.findall(file.read_bytes())}
    files = [file for inner in _folders(folder) for file in sorted(inner.glob("*.y*ml"))]
    found = [
        file for file in files if any(file.as_posix().endswith(f"/{name}") or file == Path(name) for name in named)
    ]
    return found if len(found) <= 2 else []


def _crew_files(folder: Path) -> list[Path]:
    if (folder / "agents").is_dir() and (crew := _json_in(folder, "crew")):
        return [*crew[-1:], *_json_in(folder / "agents", "*")]
    files = [sorted(folder.glob(f"{kind}.y*ml"))[:1] for kind in ("agents", "tasks")]
    return [file for (file,) in files] if all(files) else []


def _json_in(folder: Path, stem: str) -> list[Path]:
    """Of two with one stem, CrewAI reads the .jsonc, which comes last."""
    return [file for suffix in ("json", "jsonc") for file in sorted(folder.glob(f"{stem}.{suffix}"))]


def _project_name(file: Path) -> str:
    return next((folder.name for folder in file.resolve().parents if folder.name not in _PLAIN_FOLDERS), "")
