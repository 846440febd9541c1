from swarmstudio.engine import lint

TEAM = {
    "name": "Desk",
    "nodes": {
        "a": {"prompt": "You refund.", "tools": ["refund"]},
        "sign": {"kind": "human", "prompt": "Fine?", "approvers": ["Support-Lead", "suport-lead"]},
    },
    "edges": [{"from": "a", "to": "sign", "kind": "flow"}],
    "tools": {"refund": {"kind": "fixed", "description": "Refunds.", "reply": "Done.", "approvers": ["gone"]}},
}
SETUP = lint.Setup(members=frozenset({"owner", "support-lead"}))


def found(document, setup):
    return [problem for problem in lint.check(document, setup) if "approver" in problem.code]


def test_approvers_who_would_never_be_asked_are_pointed_out_and_fixed():
    assert [problem.code for problem in found(TEAM, None)] == ["approvers_not_asked"]
    document = TEAM
    for problem in found(TEAM, SETUP):
        document = problem.fix.apply(document)
    assert document["nodes"]["sign"]["approvers"] == ["Support-Lead", "support-lead"]
    assert (document["tools"]["refund"]["approvers"], document["tools"]["refund"]["approval"]) == ([], True)
    assert found(document, SETUP) == []
