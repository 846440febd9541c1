import zlib
from typing import Any

from django.db import models

# Bytes. Saving holds SQLite's one write lock, and most files that are larger are compressed already.
LARGEST_COMPRESSED = 500_000


class CompressedField(models.BinaryField):
    """Bytes, stored deflated. A row of a little over 2 kB would otherwise take a whole page of SQLite's file."""

    def get_prep_value(self, value: Any) -> bytes | None:
        return None if value is None else zlib.compress(value, level=int(len(value) <= LARGEST_COMPRESSED))

    def from_db_value(self, value: Any, *_: object) -> bytes | None:
        return None if value is None else zlib.decompress(value)
