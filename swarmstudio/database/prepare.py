"""Getting the database ready before a command runs."""

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.crypto import salted_hmac

from swarmstudio.accounts.models import KeyCheck
from swarmstudio.database.vendors import vendor
from swarmstudio.errors import Refused


def prepare() -> None:
    """Applies any missing migration and checks the secret key. Processes that start together take turns."""
    try:
        with vendor().migration_lock():
            _migrate()
            vendor().enable_shrinking()
            _check_key()
    except DatabaseError as error:
        raise Refused(f"The database {connection.settings_dict['NAME']} cannot be used: {error}") from error
    finally:
        connection.close()


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False)


def _check_key() -> None:
    # The salt is part of what is stored, and does not follow this module's name.
    ours = salted_hmac("swarmstudio.database", "fingerprint", algorithm="sha256").hexdigest()
    stored, _ = KeyCheck.objects.get_or_create(pk=1, defaults={"fingerprint": ours})
    if stored.fingerprint != ours:
        raise Refused(
            "This secret key is not the one that the database was made with, so the stored keys and secrets could "
            "not be read. Set SWARMSTUDIO_SECRET_KEY to the database's key, or put that key in "
            f"{settings.DATA_DIR / 'secret_key'} and leave the variable unset. "
            "A generated key is the file secret_key in the data folder of the first start."
        )
