import gzip
import io

import pytest

from swarmstudio.backup import actions, archive
from swarmstudio.errors import Refused

HEADER = archive.Header(format="swarmstudio backup 1", version="0.0.1", migrations=["runs.0000"], secret_key="key")
BATCH = archive.Batch(model="runs.run", columns=["task"], rows=[["上海\n"], [None]])


def written(batches):
    target = io.BytesIO()
    archive.write(target, HEADER, batches)
    return target.getvalue()


def read(content):
    header, batches = archive.read(io.BytesIO(content))
    return header, list(batches)


def test_backup_is_read_whole_or_not_at_all():
    whole = written([BATCH])
    assert read(whole) == (HEADER, [BATCH])
    for length in range(len(whole)):
        with pytest.raises(Refused):
            read(whole[:length])


def test_backup_whose_command_failed_part_way_is_refused():
    def failing():
        yield BATCH
        raise ConnectionError

    target = io.BytesIO()
    with pytest.raises(ConnectionError):
        archive.write(target, HEADER, failing())
    with pytest.raises(Refused, match="not whole"):
        read(target.getvalue())


@pytest.mark.parametrize("content", [b"SQLite format 3", gzip.compress(b"-- a dump\n", mtime=0)])
def test_other_file_is_refused(content):
    with pytest.raises(Refused, match="not made by `swarmstudio backup`"):
        read(content)


def test_backup_of_a_later_release_names_the_version_to_upgrade_to():
    with pytest.raises(Refused, match=r"Upgrade to 0\.0\.1"), actions.restoring(io.BytesIO(written([]))):
        pass
