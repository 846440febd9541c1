"""An MCP server's OAuth tokens, encrypted in the database, where every worker finds the latest."""

from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from designer.toolshed.models import McpServer, OAuthRecord
from swarmstudio import vault
from swarmstudio.database.connections import in_thread


@dataclass(frozen=True)
class DatabaseTokenStore:
    server_id: int

    async def get(self, key: str) -> str | None:
        return await in_thread(self._get, key)

    async def compare_and_set(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        return await in_thread(self._compare_and_set, key, expected, value, ttl)

    def _records(self) -> QuerySet[OAuthRecord]:
        return OAuthRecord.objects.filter(server_id=self.server_id)

    def _get(self, key: str) -> str | None:
        record = self._records().filter(key=key).exclude(expires__lte=timezone.now()).first()
        return vault.unseal(record.sealed) if record else None

    @transaction.atomic
    def _compare_and_set(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        # The server's row is the lock, since the record may not exist yet. If it was deleted, this raises.
        server = McpServer.objects.select_for_update().get(id=self.server_id)
        if self._get(key) != expected:
            return False
        (self._records().filter(key=key) | self._records().filter(expires__lte=timezone.now())).delete()
        if value is not None:
            expires = None if ttl is None else timezone.now() + timedelta(seconds=ttl)
            OAuthRecord.objects.create(server=server, key=key, sealed=vault.seal(value), expires=expires)
        return True
