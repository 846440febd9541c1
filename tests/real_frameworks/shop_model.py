"""The model of shop.py's agents. The suite's own server refuses what our engine must not send, and frameworks do."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

NEXT = {"desk": "stock", "stock": "delivery"}
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


def say(text):
    return {"role": "assistant", "content": text}


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return say(None) | {"tool_calls": [{"index": 0, "id": uuid4().hex, "type": "function", "function": function}]}


def reply_to(request):
    """None to refuse it."""
    first, *_, latest = request["messages"]
    name = str(first["content"]).partition("You are ")[2].partition(".")[0]
    result = str(latest["content"]) if latest["role"] == "tool" else ""
    if name == "broken":
        return None
    if name == "manager":
        return say("It is safe.") if result else call("consult", input="Check the kettle.")
    if "Handing off" in result:  # Strands asks once more
        return say("Over.")
    if name != "desk" and "found" not in result:
        return call("look_up", item=name)
    if name not in NEXT:
        return say(f"All is well, says {name}.")
    if any(tool["function"]["name"] == "handoff_to_agent" for tool in request["tools"]):
        return call("handoff_to_agent", agent_name=NEXT[name], message="Go.")
    return call(f"transfer_to_{NEXT[name]}")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls += 1
        if (message := reply_to(request)) is None:
            return self.answer(401, "application/json", json.dumps({"error": {"message": "No such key."}}))
        head = {"id": uuid4().hex, "object": "chat.completion", "created": 1, "model": request["model"]}
        ending = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        if not request.get("stream"):
            whole = head | {"choices": [ending | {"message": message}], "usage": USAGE}
            return self.answer(200, "application/json", json.dumps(whole))
        chunks = [{"choices": [{"index": 0, "delta": message}]}, {"choices": [ending | {"delta": {}}]}]
        lines = [json.dumps(head | chunk) for chunk in (*chunks, {"choices": [], "usage": USAGE})]
        return self.answer(200, "text/event-stream", "".join(f"data: {line}\n\n" for line in (*lines, "[DONE]")))

    def answer(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.url = 0, f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
