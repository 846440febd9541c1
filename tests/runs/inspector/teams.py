"""Small teams, and the replies that take them along a known path."""

from tests.support.model_server import Say, call, handoff

BOOK = {
    "kind": "fixed",
    "description": "Books a flight.",
    "parameters": {"type": "object", "properties": {"flight": {"type": "string"}}, "required": ["flight"]},
    "reply": "Booked {flight}.",
}


def team(*names, **keys):
    nodes = {name: {"description": f"Is {name}.", "prompt": f"You are {name}."} for name in names}
    return {"name": "Test team", "nodes": nodes} | keys


def swarm(*names, **keys):
    return team(*names, handoffs="any", **keys)


def desk(approval=False, **keys):
    document = team("general", "flight", "hotel", tools={"book": BOOK | {"approval": approval}}, **keys)
    document["nodes"]["flight"]["tools"] = ["book", "remember", "ask_user"]
    pairs = [("general", "flight"), ("general", "hotel"), ("flight", "hotel"), ("hotel", "general")]
    document["edges"] = [{"from": source, "to": to, "when": f"It is about a {to}."} for source, to in pairs]
    return document


def trip():
    """general, flight, hotel."""
    return [
        Say("**Welcome.**", handoff("flight", "Find a flight.")),
        Say(call("book", flight="CA123"), call("remember", key="seat", value="window"), reasoning="Early is best."),
        Say("Flight booked.", handoff("hotel", "Now a hotel.")),
        Say("Stay at the Harbour."),
    ]


def passing(*targets):
    """Each agent says something new and hands off to the next of `targets`; the last one answers."""
    return [*(Say(f"Point {n}.", handoff(to, f"Note {n}.")) for n, to in enumerate(targets)), "Done."]
