"""What agents are told, against what the graph lets them do."""

import re
from collections.abc import Iterator
from itertools import islice

from swarmstudio.engine.graph import name_of
from swarmstudio.engine.lint.of_prompts.mentions import Mentions, is_distinctive, recipients_in
from swarmstudio.engine.lint.problems import Problem, appending, removing, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.prompt.offers import PREFIXES, wire_name
from swarmstudio.engine.spec import AGENT_TEXTS, BUILT_IN_TOOLS, HumanStep, McpTool
from swarmstudio.engine.teamfile import closest

_PLACEHOLDER = re.compile(r"(?<!\{)\{(\w{2,40})\}")
_REFERENCE = re.compile(r"\{(?:node|state|input)\.[^{}]+\}")
_STOPS = re.compile(
    r"\b(?:stop|finish|final|accept|approv|satisf|terminat|conclude|at most|no more than|until|yourself|otherwise"
    r"|only once|twice|good enough|(?:not|never|n['’]t) (?:hand|pass|transfer|send))|结束|停止|最多|termina",
    re.IGNORECASE,
)
_MOST_RECIPIENTS = 50
_STOP_RULE = "If a teammate passed the task back to you, accept it, give the final answer yourself and stop."


def named_teammates_exist(scope: CheckedTeam) -> Iterator[Problem]:
    known = _known_names(scope)
    for name, agent in scope.agents.items():
        # An MCP server's tools are not known here, and one may be called `ask_question`.
        has_server = any(isinstance(scope.level.tools.get(tool), McpTool) for tool in agent.tools)
        for key in AGENT_TEXTS:
            gone = {
                recipient.name
                for recipient in islice(recipients_in(getattr(agent, key)), _MOST_RECIPIENTS)
                if recipient.name.casefold() not in known
                and not (has_server and recipient.name.startswith(PREFIXES["delegate"]))
                and (recipient.is_certain or _has_unnamed_target(scope, name))
            }
            for other in sorted(gone):
                message = f"`{name}` is told to pass work to `{other}`, but the team has nobody of that name."
                yield warning("unknown_teammate", message, scope.at("nodes", name, key))


def _known_names(scope: CheckedTeam) -> set[str]:
    """Every way in which a prompt may spell a node or a tool of the team."""
    nodes = {spelling for path in scope.graph.nodes for spelling in (name_of(path), wire_name(name_of(path)))}
    words = {word for node in nodes for word in re.findall(r"[^\W_]+", node)}
    edge_tools = {prefix + node for node in nodes for prefix in PREFIXES.values()}
    tools = {*scope.level.tools, *BUILT_IN_TOOLS, *(tool for agent in scope.agents.values() for tool in agent.tools)}
    return {name.casefold() for name in nodes | words | edge_tools | tools}


def _has_unnamed_target(scope: CheckedTeam, name: str) -> bool:
    """Whether an edge leads to someone whom the prompt never names, as it does after a rename."""
    told = scope.agents[name].told.casefold()
    return any(edge.to.casefold() not in told for edge in scope.drawn(name, "handoff", "delegate"))


def named_teammates_have_an_edge(scope: CheckedTeam) -> Iterator[Problem]:
    # "Ask the user" is no order to hand off, even where a human step has that name.
    people = {name for name, node in scope.team.nodes.items() if isinstance(node, HumanStep)}
    mentions = Mentions(name for name in scope.team.nodes if name not in people or is_distinctive(name))
    for name, agent in scope.agents.items():
        near = {name, *scope.targets(name)}
        if near >= scope.team.nodes.keys():
            continue
        told = _REFERENCE.sub("…", agent.told)
        found = [mention for mention in mentions.found_in(told) if mention.name not in near]
        sent_to = {mention.name for mention in found if mention.sends}
        for other in dict.fromkeys(mention.name for mention in found):
            if not _is_accounted_for(scope, name, other, other in sent_to):
                what = "is told to pass work to" if other in sent_to else "has a prompt that names"
                fix = appending("Add the handoff", scope.at("edges"), scope.new_handoff(name, other))
                message = f"`{name}` {what} `{other}`, but has no edge to it."
                yield warning("no_edge_to_teammate", message, scope.at("nodes", name, "prompt"), fix)


def _is_accounted_for(scope: CheckedTeam, name: str, other: str, is_sent_to: bool) -> bool:
    """Work gets there with no handoff, or the name may only say where work comes from."""
    if other in scope.reach([name], "flow") or name in scope.targets(other, "delegate"):
        return True
    return not is_sent_to and (name in scope.reach([other]) or bool(scope.drawn(name, "flow")))


def pairs_know_when_to_stop(scope: CheckedTeam) -> Iterator[Problem]:
    limits, mentions = scope.level.limits, Mentions(scope.agents)
    if limits.repetitive_handoff_detection_window and limits.repetitive_handoff_min_unique_agents > 2:
        return
    phrase = scope.team.stop_phrase.strip()
    passes_to = {
        name: {mention.name for mention in mentions.found_in(told) if mention.sends} & scope.targets(name, "handoff")
        for name, agent in scope.agents.items()
        for told in [agent.told]
        if not _STOPS.search(told) and not (phrase and phrase in told)
    }
    earlier: list[str] = []
    for name, targets in passes_to.items():
        partner = next((other for other in earlier if other in targets and name in passes_to[other]), None)
        earlier.append(name)
        if partner is not None:
            place, agent = scope.at("nodes", name, "prompt"), scope.agents[name]
            fix = setting(f"Tell {name} when to stop", place, f"{agent.prompt.rstrip()}\n\n{_STOP_RULE}".lstrip())
            message = f"`{partner}` and `{name}` are told to pass to each other, and neither is told when to stop."
            yield warning("ping_pong", message, place, None if agent.must_hand_off else fix)


def stop_phrase_is_told(scope: CheckedTeam) -> Iterator[Problem]:
    phrase = scope.team.stop_phrase.strip()
    has_person = any(isinstance(node, HumanStep) for node in scope.team.nodes.values())
    if phrase and not has_person and not any(phrase in agent.told for agent in scope.agents.values()):
        speakers = [name for name, agent in scope.agents.items() if not agent.must_hand_off]
        fix = None
        if speakers:
            rule = (
                f"{scope.agents[speakers[-1]].prompt.rstrip()}\n\nWhen the task is done, end your reply with {phrase}."
            )
            fix = setting(f"Tell {speakers[-1]}", scope.at("nodes", speakers[-1], "prompt"), rule.lstrip())
        message = f"No prompt mentions the stop phrase `{phrase}`, so no agent knows to say it."
        yield warning("stop_phrase_untold", message, scope.at("stop_phrase"), fix)


def inputs_match_placeholders(scope: CheckedTeam) -> Iterator[Problem]:
    inputs, slips = scope.graph.input_names, set()
    for name, agent in scope.agents.items() if inputs else ():
        for key in AGENT_TEXTS:
            text, place = getattr(agent, key), scope.at("nodes", name, key)
            for typed in dict.fromkeys(_PLACEHOLDER.findall(text)[:20]):
                if typed not in (*inputs, "item", "last") and (meant := closest(typed, inputs)):
                    slips.add(meant)
                    fix = setting(f"Use {{{meant}}}", place, text.replace(f"{{{typed}}}", f"{{{meant}}}"))
                    message = f"`{{{typed}}}` is not an input, so it stays as typed. Did you mean `{{{meant}}}`?"
                    yield warning("unknown_input", message, place, fix)
    everything = scope.graph.team.model_dump_json(exclude_defaults=True) if scope.team.inputs else ""
    used = set(re.findall(r"\{([^{}]+)\}", everything)) | slips
    for name in scope.team.inputs:
        if name not in used and not any(f"{found}.".startswith(f"input.{name}.") for found in used):
            place = scope.at("inputs", name)
            message = f"The team has the input `{name}`, but nothing in it has `{{input.{name}}}`."
            yield warning("unused_input", message, place, removing("Remove the input", place))
