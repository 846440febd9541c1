import pytest

from swarmstudio.engine import lint, teamfile

SETUP = lint.Setup(frozenset({"ollama"}), frozenset({"KEY"}), frozenset({"wiki"}), frozenset({"from_plugin"}))
AB = "nodes: {a: , b: {description: Bills.}}\n"
HTTP = "nodes: {a: {tools: [t]}}\ntools:\n t:\n  kind: http\n  parameters: {properties: {city: {}}}\n  "
JUDGE = "nodes: {a: {output_schema: {properties: {ok: {type: boolean}}}}}\n"
CODE = (
    "nodes: {a: {tools: [t]}}\ntools:\n t:\n  kind: python\n  parameters: {properties: {from: {}, sum-a: {}}}\n  code: "
)
FIELDS = "nodes: {a: {output_schema: {properties: {n: {type: integer}, in: {properties: {tone: {enum: [warm]}}}}}}}"
REVIEW = "nodes: {writer: , a: {output_schema: {properties: {ok: {type: boolean}}}}}"
ELSE = "a > END, if: otherwise"
BOTH_WAYS = "\nedges: [{from: a1, to: b1, when: x}, {from: b1, to: a1, when: y}]"


def document(text):
    return teamfile.load("name: T\n" + text)


def flows(*pairs):
    return "\nedges:\n" + "".join(f"- {{kind: flow, from: {pair.replace('>', ', to:')}}}\n" for pair in pairs)


# code, place, team, whether one click fixes it
ERRORS = [
    ("invalid", "nodes.a.promt", "nodes: {a: {promt: Hi}}", True),
    ("invalid", "nodes", "nodes: {}", False),
    ("bad_name", "nodes.a/b", "nodes: {a/b: }", False),
    ("bad_name", "nodes.END", "nodes: {END: }", False),
    ("bad_name", "nodes.t.nodes. ", "nodes: {t: {kind: team, nodes: {' ': }}}", False),
    ("unknown_node", "entry", "entry: fronts\nnodes: {front: }", True),
    ("unknown_node", "edges[0].to", "nodes: {a: }\nedges: [{from: a, to: ghost}]", True),
    ("unknown_node", "edges[0].from", "nodes: {a: }" + flows("END > a"), True),
    ("unknown_node", "nodes.a.sees[0]", "nodes: {a: {sees: [ghost]}}", True),
    ("unknown_node", "nodes.t.output.node", "nodes: {t: {kind: team, output: {node: x}, nodes: {a: }}}", True),
    ("missing_tool", "nodes.a.tools[0]", "nodes: {a: {tools: [search]}}", True),
    ("missing_tool", "nodes.a.tools[0]", "nodes: {a: {tools: [run_pyton]}}", True),
    ("edge_needs_agent", "edges[0]", "nodes: {a: {kind: human}, b: }\nedges: [{from: a, to: b}]", True),
    ("end_needs_flow", "edges[0]", "nodes: {a: }\nedges: [{from: a, to: END, kind: handoff}]", True),
    ("edge_to_itself", "edges[0]", "nodes: {a: }\nedges: [{from: a, to: a, kind: delegate, when: x}]", True),
    ("if_needs_flow", "edges[0].if", AB + "edges: [{from: a, to: b, when: x, if: otherwise}]", True),
    ("router_without_handoff", "nodes.a.must_hand_off", "nodes: {a: {must_hand_off: true}}", True),
    ("bad_schema", "nodes.a.output_schema", "nodes: {a: {output_schema: {type: text}}}", False),
    ("bad_schema", "nodes.a.output_schema", "nodes: {a: {output_schema: {pattern: (}}}", False),
    ("bad_schema", "nodes.a.output_schema", "nodes: {a: {output_schema: {$ref: 'https://example.com/s'}}}", False),
    ("bad_schema", "nodes.a.output_schema", "nodes: {a: {output_schema: {$ref: '#/$defs/gone'}}}", False),
    ("bad_schema", "nodes.a.output_schema", "nodes: {a: {output_schema: {$schema: []}}}", False),
    ("bad_schema", "edges[0].context", AB + "edges: [{from: a, to: b, when: x, context: {type: string}}]", False),
    ("missing_argument", "nodes.a.arguments", "nodes: {a: {kind: tool, tool: run_python}}", True),
    ("bad_url", "tools.t.url", HTTP + "url: https://{city}.example.com/", False),
    ("bad_url", "tools.t.url", HTTP + "url: https://example.com{city}", False),
    ("bad_url", "tools.t.url", HTTP + "url: example.com/x", False),
    ("bad_header", "tools.t.headers.Host", HTTP + "url: https://example.com\n  headers: {Host: x}", True),
    ("literal_key", "tools.t.url", HTTP + "url: https://example.com/?api_key=abcdef123&q={city}", True),
    ("literal_key", "nodes.a.prompt", "nodes: {a: {prompt: Use sk-" + "a1" * 12 + "}}", True),
    ("blank_condition", "edges[0].if.equals", JUDGE + flows("a > a, if: {field: ok, equals: ''}", ELSE), True),
    ("blank_condition", "edges[0].if.field", JUDGE + flows("a > a, if: {field: '', equals: true}", ELSE), False),
    ("blank_condition", "edges[0].if.contains", JUDGE + flows("a > a, if: {contains: ''}", ELSE), False),
    ("no_code", "tools.t.code", CODE + "''", False),
    ("no_code", "tools.t.code", CODE + "'# later'", False),
    ("bad_model", "model", "model: gpt-4o\nnodes: {a: }", True),
    ("bad_model", "fallback_models[0]", "fallback_models: [dry-run]\nnodes: {a: }", True),
]
WARNINGS = [
    ("unreachable", "nodes.c", "nodes: {a: , b: , c: }\nedges: [{from: a, to: b, when: x}]", True),
    ("entry_cannot_route", "nodes.a", "nodes: {a: , b: , c: }", True),
    ("entry_cannot_route", "nodes.a", AB + "edges: [{from: b, to: a, when: x}]", True),
    ("no_when", "edges[0].when", AB + "edges: [{from: a, to: b}]", True),
    ("no_description", "nodes.b.description", "handoffs: any\nnodes: {a: , b: }", False),
    ("doubled_edge", "edges[1]", AB + flows("a > b", "a > b"), True),
    ("unused_key", "edges[0].when", AB + flows("a > b, when: It is late"), True),
    ("endless_loop", "nodes.a", AB + flows("a > b", "b > a"), False),
    ("endless_loop", "nodes.a", AB + flows("a > b", "b > a", "b > END, if: {contains: done}"), False),
    ("endless_loop", "nodes.a1", "nodes: {a1: {must_hand_off: true}, b1: {must_hand_off: true}}" + BOTH_WAYS, False),
    ("missing_join", "nodes.d.join", "nodes: {a: , b: , c: , d: }" + flows("a > b", "a > c", "b > d", "c > d"), True),
    ("never_seen", "nodes.a.sees[0]", "nodes: {a: {sees: [b]}, b: }" + flows("a > b"), True),
    ("may_stall", "nodes.a", JUDGE + flows("a > END, if: {field: ok, equals: true}"), True),
    (
        "never_holds",
        "edges[0].if",
        JUDGE + flows("a > END, if: {field: OK, equals: true}", "a > END, if: otherwise"),
        True,
    ),
    ("ping_pong", "nodes.b1.prompt", "nodes: {a1: {prompt: Hand off to b1}, b1: {prompt: Ask a1}}" + BOTH_WAYS, True),
    ("stop_phrase_untold", "stop_phrase", "stop_phrase: DONE\nnodes: {a: }", True),
    ("unknown_input", "nodes.a.task", "inputs: {topic: }\nnodes: {a: {task: 'On {topik}'}}", True),
    ("unused_input", "inputs.topic", "inputs: {topic: }\nnodes: {a: }", True),
    ("too_few_turns", "limits.max_iterations", "limits: {max_iterations: 1}\n" + AB + flows("a > b"), True),
    ("unknown_parameter", "tools.t.url", HTTP + "url: https://example.com/{citty}", True),
    ("unknown_parameter", "tools.t.url", HTTP + "url: https://example.com/{day}", True),
    ("bad_code", "tools.t.code", "nodes: {a: {tools: [t]}}\ntools: {t: {kind: python, code: '1 +'}}", False),
    ("bad_code", "tools.t.code", CODE + "return from_", False),
    ("undefined_name", "tools.t.code", CODE + "'[rate * n for n in from_]'", True),
    ("undefined_name", "tools.t.code", CODE + "form", False),
    ("never_holds", "edges[0].if.equals", JUDGE + flows("a > a, if: {field: ok, equals: fine}", ELSE), False),
    ("never_holds", "edges[0].if.equals", FIELDS + flows("a > a, if: {field: n, equals: high}", ELSE), False),
    ("never_holds", "edges[0].if.equals", FIELDS + flows("a > a, if: {field: in.tone, equals: cold}", ELSE), False),
    (
        "output_is_verdict",
        "output",
        REVIEW + flows("writer > a", "a > writer, if: {field: ok, equals: false}", ELSE),
        True,
    ),
    ("unknown_teammate", "nodes.a.prompt", "nodes: {a: {prompt: Call transfer_to_helper.}}", False),
    ("unknown_teammate", "nodes.a.task", "nodes: {a: {task: Hand off to helper if stuck.}}", False),
    (
        "unknown_teammate",
        "nodes.a.prompt",
        "nodes: {a: {prompt: Pass refunds to billing.}, desk: }\nedges: [{from: a, to: desk, when: x}]",
        False,
    ),
    ("unused_tool", "tools.t", "nodes: {a: }\ntools: {t: {kind: fixed}}", True),
    ("mcp_step", "nodes.a.tool", "nodes: {a: {kind: tool, tool: t}}\ntools: {t: {kind: mcp, server: wiki}}", False),
    ("missing_connection", "nodes.a.fallback_models[0]", "nodes: {a: {fallback_models: [olama/x]}}", True),
    ("missing_connection", "nodes.a.model", "nodes: {a: {model: olama/x}}", True),
    ("missing_secret", "tools.t", HTTP + "url: https://example.com/?k={secret.OTHER}", False),
    ("missing_server", "tools.t.server", "nodes: {a: {tools: [t]}}\ntools: {t: {kind: mcp, server: gone}}", False),
]


@pytest.mark.parametrize(
    ("severity", "code", "place", "text", "fixes"),
    [("error", *row) for row in ERRORS] + [("warning", *row) for row in WARNINGS],
)
def test_a_problem_is_found_at_its_place_and_its_fix_mends_it(severity, code, place, text, fixes):
    (problem,) = lint.check(document(text), SETUP)
    assert (problem.severity, problem.code, teamfile.spell_place(problem.place)) == (severity, code, place)
    assert (problem.fix is not None) == fixes
    if fixes:
        left = lint.check(problem.fix.apply(document(text)))
        assert not [other for other in left if other.code == code or other.severity == "error"]


@pytest.mark.parametrize(
    ("window", "agents", "code"),
    [(6, 3, "repetition_unmeetable"), (1, 2, "repetition_unmeetable"), (0, 2, "repetition_off"), (4, 2, None)],
)
def test_a_repetition_rule_must_suit_the_team(window, agents, code):
    limits = {"repetitive_handoff_detection_window": window, "repetitive_handoff_min_unique_agents": agents}
    team = document("handoffs: any\n" + AB) | {"limits": limits}
    problems = lint.check(team)
    assert [problem.code for problem in problems] == ([code] if code else [])
    assert all(lint.check(problem.fix.apply(team)) == [] for problem in problems)


def desk(prompt, name):
    edges = [{"from": "front", "to": target, "when": "Asked."} for target in ("hotel", name)]
    return {"name": "T", "nodes": {"front": {}, "hotel": {"prompt": prompt}, name: {}}, "edges": edges}


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("Pass flight questions to flight.", "flight"),
        ("If they need a plane, hand\noff to the Flight agent.", "flight"),
        ("Call transfer_to_flight when needed.", "flight"),
        ("Ask flight about times.", "flight"),
        ("Refunds are for billing_desk.", "billing_desk"),
        ("Hand off to Spanish Agent if they speak Spanish.", "Spanish Agent"),
        ("问候请转给打招呼。", "打招呼"),
    ],
)
def test_a_prompt_that_names_a_teammate_needs_an_edge(prompt, name):
    (problem,) = lint.check(desk(prompt, name))
    assert problem.code == "no_edge_to_teammate"
    assert lint.check(problem.fix.apply(desk(prompt, name))) == []


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("Find a hotel near where the flight lands.", "flight"),
        ("Never hand off to flight.", "flight"),
        ("Refer to order history first.", "order"),
        ("Pass the key to a guest.", "a"),
        ("Send the offer to them. Flight times matter.", "flight"),
    ],
)
def test_an_everyday_word_is_not_a_teammate(prompt, name):
    assert lint.check(desk(prompt, name)) == []


@pytest.mark.parametrize(
    "text",
    [
        JUDGE + flows("a > END, if: {field: ok, equals: yes}", "a > a, if: {field: ok, equals: No}"),
        FIELDS + flows("a > a, if: {field: n, equals: '3'}", "a > a, if: {field: in.tone, equals: Warm}", ELSE),
        CODE + '"import math\\ndef f(x):\\n  return math.floor(x) + y\\ny = 1\\nf(len(from_)) + sum_a"',
        "nodes: {a: {kind: tool, tool: t, arguments: {x: 1}}}\ntools: {t: {kind: python, code: x + 1}}",
        "nodes: {a: {prompt: 'Transfer it to savings. Use ask_user. Never hand off to staff. Hand over to a person.'}}",
        "nodes: {a: {prompt: Call transfer_to_Help_desk.}, Help desk: }\nedges: [{from: a, to: Help desk, when: x}]",
        "model: dry-run\nnodes: {a: {tools: [ask_user, from_plugin], model: ollama/a/b}}",
        JUDGE + flows("a > END, if: {field: ok, equals: true}", "a > a, if: {field: ok, equals: false}"),
        "nodes: {a: {kind: human, choices: [Yes, No]}}"
        + flows("a > END, if: {equals: yes}", "a > a, if: {equals: no}"),
        "nodes: {a1: {prompt: Hand off to b1.}, b1: {prompt: Send it to a1 at most once.}}" + BOTH_WAYS,
        "nodes: {step_1: {prompt: Give it to step_3.}, b: , step_3: {prompt: Check step_1.}}"
        + flows("step_1 > b", "b > step_3"),
        AB + "edges: [{from: a, to: b, kind: delegate}, {from: b, to: a, kind: flow}]",
        "nodes: {t: {kind: team, nodes: {a: {tools: [x]}}}, b: {sees: [t/a]}}\ntools: {x: {kind: fixed}}"
        + flows("t > b"),
        "nodes: {a: {output_schema: {$ref: '#/$defs/x', $defs: {x: {type: string}}}, prompt: 'Fill {name}.'}}",
        HTTP + "url: https://example.com/{city}?key=name&page_token=abcdefgh\n  headers: {X-Api-Key: '{secret.KEY}'}",
    ],
)
def test_a_healthy_team_gets_no_alarm(text):
    assert lint.check(document(text), SETUP) == []


def test_a_key_in_a_header_becomes_a_secret_and_is_never_repeated():
    team = document(HTTP + "url: https://example.com\n  headers: {Authorization: Bearer abc123def}")
    (problem,) = lint.check(team)
    assert problem.fix.apply(team)["tools"]["t"]["headers"] == {"Authorization": "Bearer {secret.T_KEY}"}
    assert "abc123def" not in repr(problem)
