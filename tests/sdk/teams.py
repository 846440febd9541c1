PAIR = {
    "name": "Pair",
    "nodes": {"front": {"prompt": "Route."}, "back": {"prompt": "Answer."}},
    "edges": [{"from": "front", "to": "back", "when": "Always."}],
}


def solo(*uses, **defined):
    return {"name": "Solo", "nodes": {"solo": {"prompt": "Help.", "tools": [*uses, *defined]}}, "tools": defined}


def results(result):
    return [event.result for event in result.events if event.type == "tool_finished"]
