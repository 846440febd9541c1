"""The `http` kind: one request, built from the tool's templates and the call's arguments."""

import re
from functools import partial
from urllib.parse import quote, unquote, urlsplit

from yarl import URL

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import ToolError
from swarmstudio.engine.spec import MAX_RESULT_BYTES, RESERVED_HEADERS, HttpTool
from swarmstudio.text import as_text
from swarmstudio.tools.files import keep
from swarmstudio.tools.kind import DeclaredKind
from swarmstudio.tools.parameters import SECRET_PREFIX, values_of
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.web import body
from swarmstudio.tools.web.addresses import matches, web_url
from swarmstudio.tools.web.fetch import WebRequest, fetch
from swarmstudio.tools.web.placeholders import Placeholders

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")

_escape_all = partial(quote, safe="")
# Applied after filling: it encodes what the author typed, such as spaces, and leaves escapes as they are.
_escape_typed = partial(quote, safe="%/?:@!$&'()*+,;=[]")


class Http(DeclaredKind[HttpTool]):
    async def call(self, tool: HttpTool, function: str, arguments: Json) -> str:
        response = await fetch(_request(tool, arguments, self.supplies), self.supplies, MAX_RESULT_BYTES)
        if response.status < 400 and response.body and not response.is_text:
            return await keep(self.files, function, response.content_type, response.body, self.supplies.redactor.redact)
        text = response.readable()
        if response.status >= 400:
            raise ToolError(f"{response.status_line}\n{text}".strip())
        return text or response.status_line


def _request(tool: HttpTool, arguments: Json, supplies: Supplies) -> WebRequest:
    if tool.address and tool.address not in supplies.addresses:
        raise ToolError(f"This team has no address called {tool.address}. Its owner sets it under Use it.")
    template = urlsplit(tool.at(supplies.addresses).url.strip())
    if "{" in template.netloc or not template.netloc:
        raise ToolError("This tool's url must spell out its scheme and host. A placeholder cannot set them.")
    origin = web_url(f"{template.scheme}://{template.netloc}")
    secrets = {SECRET_PREFIX + name: _secret(name, origin, supplies) for name in sorted(tool.secrets)}
    placeholders = Placeholders(values_of(tool, arguments) | secrets)

    path, query = _path(template.path, placeholders), _query(template.query, placeholders)
    url = URL.build(
        scheme=origin.scheme, authority=origin.raw_authority, path=path or "/", query_string=query, encoded=True
    )
    headers = _headers(tool.headers, placeholders)
    if tool.body in (None, ""):
        return WebRequest(tool.method.upper(), url, headers)
    content_type = headers.pop("Content-Type", "") or body.content_type_of(tool.body, placeholders)
    return WebRequest(
        tool.method.upper(), url, headers, body.render(tool.body, content_type, placeholders), content_type
    )


def _secret(name: str, origin: URL, supplies: Supplies) -> str:
    secret = supplies.secrets.get(name)
    if secret is None:
        raise ToolError(f"You have no secret called {name}. Add it on the Secrets page.")
    if not supplies.consented:
        raise ToolError(f"The secret {name} was not sent: you have not agreed to this version's tools.")
    if not matches(origin, [secret.host]):
        raise ToolError(f"The secret {name} is for {secret.host}, so it was not sent to {origin.raw_authority}.")
    return secret.value


def _path(template: str, placeholders: Placeholders) -> str:
    segments = []
    for segment in template.split("/"):
        filled = placeholders.fill(segment, _escape_all)
        # Servers resolve these however they are escaped, and would answer for another path.
        if filled != segment and unquote(filled) in ("", ".", "..") and not placeholders.left_out(segment):
            raise ToolError(f"{segment} is part of the URL's path, so it cannot be empty, '.' or '..'.")
        segments.append(filled)
    return _escape_typed("/".join(segments))


def _query(template: str, placeholders: Placeholders) -> str:
    pairs = []
    for pair in template.split("&"):
        key, _, value = pair.partition("=")
        name = placeholders.alone(value)
        if name and isinstance(items := placeholders.values[name], list):
            pairs += [f"{placeholders.fill(key, _escape_all)}={_escape_all(as_text(item))}" for item in items]
        elif not placeholders.left_out(value):
            pairs.append(placeholders.fill(pair, _escape_all))
    return _escape_typed("&".join(pairs))


def _headers(templates: dict[str, str], placeholders: Placeholders) -> dict[str, str]:
    headers = {}
    for name, template in templates.items():
        if name.lower() in RESERVED_HEADERS:
            raise ToolError(f"A tool cannot set the {name} header.")
        if not placeholders.left_out(template):
            among_cookies = name.lower() == "cookie" and not placeholders.alone(template)
            value = placeholders.fill(template, _escape_cookie if among_cookies else _escape_header)
            headers["Content-Type" if name.lower() == "content-type" else name] = value
    return headers


def _escape_header(value: str) -> str:
    return _CONTROL.sub(lambda found: quote(found[0]), value)


def _escape_cookie(value: str) -> str:
    return quote(value, safe="!#$%&'()*+/:<=>?@[]^`{|}")
