"""Documents that several tests start from."""


def desk():
    return {
        "name": "Desk",
        "nodes": {
            "general": {"description": "Plans trips.", "prompt": "You plan trips. Answer, then stop."},
            "flight": {"description": "Books seats.", "prompt": "You book seats. Answer, then stop."},
        },
        "edges": [{"from": "general", "to": "flight", "when": "A seat is wanted."}],
    }


def empty():
    return {"name": "Untitled team", "nodes": {}}
