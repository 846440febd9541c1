"""A team whose one tool sends a secret."""

KEY = "planted-secret-value"


def orders_tool(url="https://api.test/orders", **changes):
    return {"kind": "http", "url": url, "headers": {"X-Key": "{secret.KEY}"}, **changes}


def orders_team(prompt="You look up orders.", **tool):
    return {
        "name": "Orders",
        "nodes": {"clerk": {"prompt": prompt, "tools": ["orders", "run_python"]}},
        "tools": {"orders": orders_tool(**tool)},
    }
