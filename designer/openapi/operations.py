"""Every operation of a document as a tool, or with the reason why it cannot be one. This imports no Django."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin, urlsplit

from designer.openapi.document import ApiDocument, UnreadableApi, as_str
from designer.openapi.request import RequestTemplate, swagger_body
from swarmstudio.engine.prompt.offers import wire_name
from swarmstudio.json_values import as_dict, as_list
from swarmstudio.text import fill, shorten, storable_value
from swarmstudio.tools.web.addresses import host_rule

MAX_OPERATIONS = 3000
_METHODS = ("get", "post", "put", "patch", "delete", "head")
_LONGEST_DESCRIPTION = 600


@dataclass(frozen=True)
class ApiKey:
    secret: str  # the name under which the user keeps it
    label: str
    is_login: bool = False  # typed as user:password
    is_stored: bool = False


@dataclass
class ApiOperation:
    name: str
    method: str
    path: str
    summary: str
    tool: str = ""  # JSON text. Its `url` begins with / where the API's address is to go in front
    secrets: list[str] = field(default_factory=list)
    problem: str = ""


@dataclass(frozen=True)
class ApiSummary:
    title: str
    address: str
    keys: list[ApiKey]
    operations: list[ApiOperation]


def read(text: str, source: str, secret_hosts: Mapping[str, str]) -> ApiSummary:
    """`source` is the document's URL, if it has one, and `secret_hosts` the user's secrets. Raises UnreadableApi."""
    return _ApiReader(ApiDocument.parse(text), source, secret_hosts).api()


class _ApiReader:
    def __init__(self, document: ApiDocument, source: str, secret_hosts: Mapping[str, str]) -> None:
        self.document, self.root = document, document.root
        self.source = source
        self.secret_hosts = secret_hosts
        self.title = shorten(as_str(as_dict(self.root.get("info")).get("title")), 100)
        self.address = self._swagger_address() if document.is_swagger else self._address(self.root.get("servers"))
        self.keys: dict[str, ApiKey] = {}  # by the name of the security scheme

    def api(self) -> ApiSummary:
        operations: list[ApiOperation] = []
        for path, item in as_dict(self.root.get("paths")).items():
            operations += self._at(as_str(path), item) if path.startswith("/") else ()
            if len(operations) > MAX_OPERATIONS:
                raise UnreadableApi(f"The document has more than {MAX_OPERATIONS:,} operations.")
        if not operations:
            raise UnreadableApi("The document has no operations under `paths`.")
        return ApiSummary(self.title, self.address, list(self.keys.values()), operations)

    def _at(self, path: str, item: Any) -> Iterator[ApiOperation]:
        try:
            item = self.document.resolve(item)
        except UnreadableApi as error:
            yield ApiOperation("", "", path, "", problem=str(error))
            return
        for method in (key for key in item if key in _METHODS):
            about = as_dict(item[method])
            summary, details = as_str(about.get("summary")), as_str(about.get("description"))
            name = wire_name(as_str(about.get("operationId"))) or wire_name(f"{method} {path}")
            operation = ApiOperation(name[:60], method.upper(), path, shorten(summary or details, 200))
            description = "\n".join(dict.fromkeys(filter(None, (summary, details)))) or f"{operation.method} {path}"
            tool = {
                "kind": "http",
                "description": shorten(description, _LONGEST_DESCRIPTION),
                "method": operation.method,
            }
            try:
                keys = self._request(operation, item, about) | (
                    {"repeatable": True} if method in ("get", "head") else {}
                )
                operation.tool = _as_json(tool | keys)
            except UnreadableApi as error:
                operation.problem = str(error)
            yield operation

    def _request(self, operation: ApiOperation, item: dict[str, Any], about: dict[str, Any]) -> dict[str, Any]:
        request = RequestTemplate(self.document)
        operation.secrets = self._authorize(request, as_list(about.get("security", self.root.get("security"))))
        declared = map(self.document.resolve, as_list(item.get("parameters")) + as_list(about.get("parameters")))
        parameters = list({(as_str(each.get("in")), as_str(each.get("name"))): each for each in declared}.values())
        for parameter in parameters:
            if parameter.get("in") not in ("body", "formData"):
                request.add_parameter(parameter)
        if self.document.is_swagger:
            request.add_body(swagger_body(parameters, as_list(about.get("consumes", self.root.get("consumes")))))
        elif operation.method not in ("GET", "HEAD"):
            request.add_body(self.document.resolve(about.get("requestBody")))
        own = self._address(servers) if (servers := about.get("servers") or item.get("servers")) else ""
        return request.keys("" if own == self.address else own, operation.path)

    def _authorize(self, request: RequestTemplate, alternatives: list[Any]) -> list[str]:
        """Takes the first way to authorize that needs only keys, preferring one without OAuth, whose tokens expire."""
        components = as_dict(self.root.get("components"))
        declared = as_dict(self.root.get("securityDefinitions") or components.get("securitySchemes"))
        ways = [{name: self.document.resolve(declared.get(name)) for name in as_dict(way)} for way in alternatives]
        usable = [way for way in ways if way and all(map(_placement, way.values()))]
        if not usable and ways and {} not in ways:
            raise UnreadableApi("It needs a kind of sign-in that an http tool cannot do.")
        usable.sort(key=lambda way: any(scheme.get("type") in ("oauth2", "openIdConnect") for scheme in way.values()))
        secrets = []
        for scheme_name, scheme in usable[0].items() if usable else ():
            place, name, prefix = _placement(scheme) or ("", "", "")
            if scheme_name not in self.keys:
                self.keys[scheme_name] = self._key(name, prefix)
            secrets.append(self.keys[scheme_name].secret)
            request.put(place, name, f"{prefix}{{secret.{secrets[-1]}}}")
        return secrets

    def _key(self, name: str, prefix: str) -> ApiKey:
        """Under a name that is free, or that the user already has for this host."""
        host = ""
        with suppress(ValueError):
            host = host_rule(self.address)
        label = {"Basic ": "Login, as user:password", "Bearer ": "Token"}.get(prefix, f"Key ({shorten(name, 40)})")
        # The name depends on what the key is, not on the order of operations, so a later import finds the same secret.
        kind = {"Basic ": "LOGIN", "Bearer ": "TOKEN"}.get(prefix) or wire_name(name)[:30].upper() or "KEY"
        secret = stem = "_".join(filter(None, (wire_name(self.title)[:30].upper().strip("_"), kind)))
        taken = {key.secret for key in self.keys.values()} | {
            each for each, its_host in self.secret_hosts.items() if its_host != host
        }
        number = 1
        while secret in taken:
            number += 1
            secret = f"{stem}_{number}"
        return ApiKey(secret, label, prefix == "Basic ", secret in self.secret_hosts)

    def _address(self, servers: Any) -> str:
        server = as_dict(next(iter(as_list(servers)), None))
        variables = as_dict(server.get("variables"))
        defaults = {name: str(as_dict(about).get("default", "")) for name, about in variables.items()}
        return self._absolute(fill(as_str(server.get("url")), defaults) or "/")

    def _swagger_address(self) -> str:
        host, path, schemes = as_str(self.root.get("host")), as_str(self.root.get("basePath")), self.root.get("schemes")
        scheme = "http" if schemes == ["http"] or (not schemes and self.source.startswith("http:")) else "https"
        return self._absolute(f"{scheme}://{host}{path}" if host else path or "/")

    def _absolute(self, url: str) -> str:
        """Empty if the document does not say enough, and the user has to."""
        with suppress(ValueError):
            whole = urljoin(self.source, url).rstrip("/")
            if re.fullmatch(r"https?://[^\s{}?#@]+", whole) and urlsplit(whole).hostname:
                return whole
        return ""


def _as_json(tool: dict[str, Any]) -> str:
    try:
        return json.dumps(storable_value(tool), ensure_ascii=False, allow_nan=False)
    except ValueError:
        raise UnreadableApi("One of its numbers is too large.") from None


def _placement(scheme: dict[str, Any]) -> tuple[str, str, str] | None:
    """Where its key goes, under which name, and after what."""
    match scheme.get("type"), as_str(scheme.get("scheme")).lower():
        case "apiKey", _ if scheme.get("in") in ("header", "query", "cookie") and as_str(scheme.get("name")):
            return scheme["in"], as_str(scheme["name"]), ""
        case ("basic", _) | ("http", "basic"):
            return "header", "Authorization", "Basic "
        case ("http", "bearer") | ("oauth2" | "openIdConnect", _):
            return "header", "Authorization", "Bearer "
    return None
