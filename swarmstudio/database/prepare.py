"""Getting the database ready before a command runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.crypto import salted_hmac

from swarmstudio.accounts.models import KeyCheck
from swarmstudio.database.vendors import vendor
from swarmstudio.errors import Refused


def prepare(needs_key: bool = True) -> None:
    """Applies any missing migration and checks the secret key. Processes that start together take turns."""
    try:
        with vendor().migration_lock():
            vendor().mark_in_use()
            vendor().make_first_tables()
            _migrate()
            vendor().enable_shrinking()
            if needs_key:
                check_key()
    except DatabaseError as error:
        raise Refused(f"The database {connection.settings_dict['NAME']} cannot be used: {error}") from error
    finally:
        connection.close()


@contextmanager
def alone() -> Iterator[None]:
    """Refuses if another process of the studio uses the database. One that starts meanwhile waits for the block."""
    with vendor().migration_lock():
        if vendor().is_used_by_others():
            raise Refused("This database is in use. Stop the studio, its workers and any other command first.")
        yield


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False)


def key_fits() -> bool:
    """A database that has no key yet takes this one."""
    # The salt is part of what is stored, and does not follow this module's name.
    ours = salted_hmac("swarmstudio.database", "fingerprint", algorithm="sha256").hexdigest()
    stored, _ = KeyCheck.objects.get_or_create(pk=1, defaults={"fingerprint": ours})
    return stored.fingerprint == ours


def forget_key() -> None:
    KeyCheck.objects.all().delete()


def check_key() -> None:
    if not key_fits():
        raise Refused(
            "This secret key is not the one that the database was made with, so the stored keys and secrets could "
            "not be read. Set SWARMSTUDIO_SECRET_KEY to the database's key, or put that key in "
            f"{settings.DATA_DIR / 'secret_key'} and leave the variable unset. "
            "A generated key is the file secret_key in the data folder of the first start. "
            "If it is lost, `swarmstudio resetkey` drops the keys and secrets and keeps everything else."
        )
