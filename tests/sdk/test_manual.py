import subprocess
import sys

from runs.models import Run
from tests.support.model_server import Say, call, handoff
from tests.test_docs import blocks


def test_the_manual_s_examples_run_and_the_last_reaches_a_studio(studio, owner, model_server):
    (studio.folder / "team.yaml").write_text(blocks("docs/sdk.md", "yaml")[0])
    routed = Say(handoff("orders", "An order."))
    looked_up = [routed, Say(call("order_status", number=41)), "It left today."]
    model_server.script(*looked_up * 2, routed, Say(call("refund")), "Refunded.", "On Friday.", *looked_up)
    env = {"OLLAMA_HOST": model_server.root, "SWARMSTUDIO_URL": studio.url, "SWARMSTUDIO_TOKEN": studio.token(owner)}
    command = [sys.executable, "-c", "\n".join(blocks("docs/sdk.md", "python"))]

    done = subprocess.run(command, cwd=studio.folder, env=studio.env | env, input="y\n", capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "completed ['desk', 'orders'] It left today.",
        "desk → orders",
        "It left today.completed",
        "Allow refund {}? ",
    ]
    run = studio.api(owner).get(f"/api/v1/runs/{Run.objects.get().id}").json()
    assert (run["source"], run["status"], run["node_history"]) == ("trace", "completed", ["desk", "orders"])
    assert (run["task"], run["output"], run["usage"]["model_calls"]) == ("Where is order 43?", "It left today.", 3)
