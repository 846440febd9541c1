"""OAuth for an MCP server. The SDK discovers, registers, exchanges and refreshes; the studio only stores."""

from dataclasses import dataclass

import httpx2
from mcp.client.oauth import OAuthApp, RegisteredClient, ServerSettings, StoreKey, UserAuth

from swarmstudio.tools.supplies import OAuthAccess, TokenStore

# An admin signs in once for the studio, and everyone who may use the server shares that account.
ACCOUNT = "studio"


def http_client() -> httpx2.AsyncClient:
    # trust_env=False would ignore SSL_CERT_FILE as well as proxies.
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(10, read=None), trust_env=False, verify=httpx2.create_ssl_context()
    )


def app(url: str, access: OAuthAccess, redirect_uri: str | None = None) -> OAuthApp:
    client = RegisteredClient.model_validate(dict(access.client)) if access.client else None
    return OAuthApp(
        "Swarm Studio",
        store=_SdkStore(access.store),
        redirect_uri=redirect_uri,
        server_settings={url: ServerSettings(client=client)},
        http_client_factory=http_client,
    )


def auth(url: str, access: OAuthAccess, redirect_uri: str | None = None) -> UserAuth:
    return app(url, access, redirect_uri).auth(url, user_id=ACCOUNT)


@dataclass(frozen=True)
class _SdkStore:
    store: TokenStore

    async def get(self, key: StoreKey, /) -> str | None:
        return await self.store.get(str(key))

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        return await self.store.compare_and_set(str(key), expected, value, ttl)
