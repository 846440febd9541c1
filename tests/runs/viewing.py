"""A program that watches a run's socket, and connects again when it is cut off."""

import json
import threading
import time

from websockets.exceptions import ConnectionClosedOK, WebSocketException
from websockets.sync.client import connect

from tests.support.waiting import wait_for


def socket(studio, run_id, token, query="", **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    headers |= options.pop("headers", {})
    url = f"{studio.ws_url}/ws/runs/{run_id}{query}"
    return connect(url, additional_headers=headers, proxy=None, open_timeout=60, max_size=None, **options)


class Watcher(threading.Thread):
    def __init__(self, studio, run_id, token):
        super().__init__(daemon=True)
        self.address = (studio, run_id, token)
        self.events = []
        self.text = ""
        self.connections = 0
        self.start()

    def run(self):
        deadline = time.monotonic() + 170
        while not self.has("run_ended") and time.monotonic() < deadline:
            try:
                self._read()
            except ConnectionClosedOK:
                pass
            except (OSError, WebSocketException):
                time.sleep(0.2)

    def has(self, kind):
        return any(event["type"] == kind for event in self.events)

    def all_events(self):
        wait_for(lambda: self.has("run_ended"), "the viewer to see the run end")
        return self.events

    def _read(self):
        with socket(*self.address, f"?after={self.events[-1]['seq'] if self.events else 0}") as connection:
            self.connections += 1
            self.text = ""
            for frame in map(json.loads, connection):
                self.events += frame["events"]
                self.text += "".join(piece["text"] for piece in frame["stream"])
