"""The backup file: gzipped JSON lines, the same for SQLite and PostgreSQL.

The first line is the header. Then come batches of rows, and last a line that says the backup was finished.
"""

import base64
import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any, Literal

from pydantic import BaseModel, ValidationError

from swarmstudio.errors import Refused

_END = b'"end"\n'


class Header(BaseModel):
    format: Literal["swarmstudio backup 1"]
    version: str
    migrations: list[str]
    secret_key: str


class Batch(BaseModel):
    model: str
    columns: list[str]
    rows: list[list[Any]]


def write(target: IO[bytes], header: Header, batches: Iterable[Batch]) -> None:
    with gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=target) as packed:
        packed.write(_line(header))
        for batch in batches:
            packed.write(_line(batch))
        packed.write(_END)


def read(source: IO[bytes]) -> tuple[Header, Iterator[Batch]]:
    """The batches raise Refused, at the latest after the last one, if the file is damaged or cut short."""
    lines = _lines(source)
    try:
        header = Header.model_validate_json(next(lines))
    except (ValidationError, StopIteration):
        raise Refused("This file was not made by `swarmstudio backup`.") from None
    return header, _batches(lines)


def _line(part: BaseModel) -> bytes:
    return json.dumps(dict(part), default=_as_text).encode() + b"\n"


def _as_text(value: object) -> str:
    """In the form that the value's field reads back. str() keeps a time's microseconds, which Django's encoder cuts."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _lines(source: IO[bytes]) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(mode="rb", fileobj=source) as packed:
            yield from packed
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Refused(f"This file is damaged, or was not made by `swarmstudio backup`: {error}") from None


def _batches(lines: Iterator[bytes]) -> Iterator[Batch]:
    finished = False
    for line in lines:
        finished = line == _END
        try:
            if not finished:
                yield Batch.model_validate(json.loads(line))
        except ValueError:
            raise Refused("This backup is damaged: one of its lines cannot be read.") from None
    if not finished:
        raise Refused("This backup is not whole: the command that made it did not finish.")
