"""A hosted MCP server in miniature, with sessions and an OAuth authorization server of its own."""

import json
import secrets
import threading
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class HostedMcp(ThreadingHTTPServer):
    def __init__(self, *, needs_sign_in=True, registers=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.needs_sign_in, self.registers = needs_sign_in, registers
        self.client_secret = None  # if set, the token endpoint asks for it
        self.grants_access = True
        self.codes, self.sessions, self.access_tokens, self.refresh_tokens = {}, set(), set(), set()
        self.grants, self.calls = [], []
        self.results = {"whoami": None}  # by tool; None answers with the caller's token

    @contextmanager
    def running(self):
        with self:
            threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield self
            finally:
                self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, target = self.server, urlsplit(self.path)
        if target.path == "/about-this-resource":
            return self.answer(200, {"resource": host.url, "authorization_servers": [host.origin]})
        if target.path == "/.well-known/oauth-authorization-server":
            endpoints = ["authorization", "token", "revocation", *(["registration"] if host.registers else [])]
            about = {f"{name}_endpoint": f"{host.origin}/{name}" for name in endpoints}
            methods = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
            return self.answer(200, {"issuer": host.origin, **about, **methods})
        if target.path == "/authorization":
            asked, code = dict(parse_qsl(target.query)), secrets.token_hex()
            host.codes[code] = asked["code_challenge"]
            verdict = {"code": code} if host.grants_access else {"error": "access_denied"}
            return self.answer(
                302, Location=f"{asked['redirect_uri']}?{urlencode(verdict | {'state': asked['state']})}"
            )
        return self.answer(405 if target.path == "/mcp" else 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.path == "/registration":
            return self.answer(201, json.loads(body) | {"client_id": "studio", "token_endpoint_auth_method": "none"})
        if self.path == "/token":
            return self.token(dict(parse_qsl(body)))
        if self.path == "/revocation":
            self.server.refresh_tokens.discard(dict(parse_qsl(body))["token"])
            return self.answer(200)
        return self.mcp(json.loads(body))

    def do_DELETE(self):
        self.answer(405)

    def token(self, form):
        host = self.server
        if form.get("client_secret") != host.client_secret:
            return self.answer(401, {"error": "invalid_client"})
        if form["grant_type"] == "refresh_token":
            valid = form["refresh_token"] in host.refresh_tokens
            host.refresh_tokens.discard(form["refresh_token"])
        else:
            proof = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
            valid = host.codes.pop(form["code"], None) == proof
        if not valid:
            return self.answer(400, {"error": "invalid_grant"})
        access, refresh = secrets.token_hex(), secrets.token_hex()
        host.access_tokens.add(access)
        host.refresh_tokens.add(refresh)
        host.grants.append(form["grant_type"])
        tokens = {"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600}
        return self.answer(200, tokens)

    def mcp(self, message):
        host, method = self.server, message.get("method")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if host.needs_sign_in and token not in host.access_tokens:
            return self.answer(401, WWW_Authenticate=f'Bearer resource_metadata="{host.origin}/about-this-resource"')
        if method == "initialize":
            host.sessions.add(session := secrets.token_hex())
            about = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "hosted", "version": "1"}}
            return self.result(message, {"protocolVersion": "2025-06-18", **about}, Mcp_Session_Id=session)
        if (session := self.headers.get("Mcp-Session-Id")) not in host.sessions:
            return self.answer(404 if session else 400)
        if method == "tools/list":
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in host.results]
            return self.result(message, {"tools": tools})
        if method == "tools/call":
            return self.call(message, token)
        return self.answer(202)

    def call(self, message, token):
        host, name = self.server, message["params"]["name"]
        host.calls.append(name)
        result = host.results[name] or {"content": [{"type": "text", "text": f"You are {token}"}]}
        if name != "unlock":
            return self.result(message, result)
        host.results["unlocked"] = result
        news = [{"method": "notifications/tools/list_changed"}, {"id": message["id"], "result": result}]
        stream = "".join(f"data: {json.dumps({'jsonrpc': '2.0', **each})}\n\n" for each in news)
        return self.answer(200, stream, Content_Type="text/event-stream")

    def result(self, message, result, **headers):
        self.answer(200, {"jsonrpc": "2.0", "id": message["id"], "result": result}, **headers)

    def answer(self, status, body="", **headers):
        self.send_response(status)
        for name, value in ({"Content_Type": "application/json"} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass
