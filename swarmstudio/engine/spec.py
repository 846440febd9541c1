"""The team file, as types. Whether its names refer to anything is for `lint` to say."""

import json
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, JsonValue, Tag, field_validator, model_validator

FORMAT = 1
END = "END"
DRY_RUN = "dry-run"
ENGINE_TOOLS = ("ask_user", "remember")  # they act on the run itself, so no toolbox has them
BUILT_IN_TOOLS = ("ask_user", "run_python", "read_web_page", "remember", "save_file")
FILE_FUNCTIONS = ("list_files", "read_file", "read_bytes", "save_file")  # which Python code may await
AGENT_TEXTS = ("prompt", "task", "expected_output", "role", "goal", "backstory")
RESERVED_HEADERS = ("host", "content-length", "transfer-encoding")  # an http tool cannot set these

MAX_FILE_BYTES = 2_000_000
MAX_NODES = 200
MAX_NESTING = 5
MAX_FALLBACKS = 10
MAX_AT_ONCE = 100
MAX_EXAMPLES = 500  # in one list
MAX_EXAMPLES_OF_AN_AGENT = 2000  # with those of its edges
MAX_APPROVAL_SECONDS = 365 * 24 * 3600
SLUG_LENGTH = 64
MAX_TASK_BYTES = 1_000_000
MAX_RESULT_BYTES = 1_000_000

# The studio's own addresses under /teams/, and whatever reads as a team's id.
NOT_A_SLUG = "new|import|(?:[0-9a-f]-?){32}"

Schema = dict[str, Any]
PlaceholderText = Annotated[str, Field(pattern=r"^\{[^{}]+\}$")]
Examples = Annotated[list[str], Field(max_length=MAX_EXAMPLES, exclude_if=operator.not_)]
# Usernames. In a run that belongs to the team, only they are asked.
Approvers = Annotated[list[Annotated[str, Field(max_length=150)]], Field(max_length=50, exclude_if=operator.not_)]
EdgeKind = Literal["handoff", "delegate", "flow"]

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")
ADDRESS_NAME = r"[A-Za-z0-9_-]+"
# Only a path or a query may follow, so that nothing in the file can add to the address's host.
_ADDRESS = re.compile(rf"\s*\{{address\.({ADDRESS_NAME})\}}(?=[/?]|\s*\Z)")
_SECRET = re.compile(r'\{secret\.([^{}"\\]+)\}')


class Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, serialize_by_alias=True, allow_inf_nan=False
    )


class Settings(Part):
    """Model settings. One that is not set is inherited, or else left to the provider."""

    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, gt=0)
    num_ctx: int | None = Field(None, gt=0)
    top_p: float | None = Field(None, ge=0, le=1)
    top_k: int | None = None
    min_p: float | None = Field(None, ge=0, le=1)
    repeat_penalty: float | None = Field(None, ge=0)
    seed: int | None = None
    stop: list[str] | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    reasoning_effort: str | None = None

    def over(self, inherited: "Settings") -> "Settings":
        return inherited.model_copy(update=self.model_dump(exclude_none=True))


class Limits(Part):
    max_handoffs: int = Field(20, ge=0)
    max_iterations: int | None = Field(None, gt=0)  # unset: 50, or twice the node count
    execution_timeout: float = Field(3600, gt=0)
    node_timeout: float = Field(900, gt=0)
    repetitive_handoff_detection_window: int = Field(0, ge=0)
    repetitive_handoff_min_unique_agents: int = Field(0, ge=0)
    max_model_calls: int = Field(15, gt=0)
    max_items: int = Field(100, gt=0)
    max_total_tokens: int | None = Field(None, gt=0)
    max_cost: float | None = Field(None, gt=0)


class Condition(Part):
    """One test of a `value`, of a `field` of the reply, or with neither of the reply itself."""

    contains: str | None = None
    equals: JsonValue = None
    field: str | None = None
    value: str | None = None
    one_of: list[JsonValue] | None = Field(None, min_length=1)
    above: float | PlaceholderText | None = None
    below: float | PlaceholderText | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        tests = self.model_fields_set - {"field", "value"}
        is_one_test = len(tests) == 1 or tests == {"above", "below"}
        if not is_one_test or self.model_fields_set >= {"field", "value"}:
            raise ValueError("a condition has one test, of either a value or a field")
        return self


class Edge(Part):
    source: str = Field(alias="from")
    to: str
    kind: EdgeKind = "handoff"
    when: str = ""
    context: Schema | None = None
    condition: Condition | Literal["otherwise", "failed"] | None = Field(None, alias="if")
    run: str | None = None
    each: PlaceholderText | list[JsonValue] | None = None
    examples: Examples = Field(default_factory=list)  # messages that should take this handoff
    at_once: int = Field(8, gt=0, le=MAX_AT_ONCE)


class Input(Part):
    ask: str = ""
    default: str | None = None


class Guard(Part):
    node: str
    pass_if: Condition
    reply: str = "Sorry, I cannot help with that."


@dataclass(frozen=True)
class Control:
    """How the designer's form asks for one key of a tool."""

    label: str
    shape: Literal["line", "text", "code", "json", "list", "pairs", "choice", "number"] = "line"
    help: str = ""
    placeholder: str = ""  # for `pairs`, what one row is called
    choices: tuple[str, ...] = ()  # the default first
    offers: Literal["secrets", "servers", "collections"] | None = None  # the user's own, to pick from


TOOL_SECONDS = 120
# Left out of a dump when unset, as `given` is.
ToolTimeout = Annotated[
    float | None,
    Field(gt=0, le=86_400, exclude_if=operator.not_),
    Control("Time limit, in seconds", "number", "For one call, within the turn’s own limit.", str(TOOL_SECONDS)),
]


class ToolBase(Part):
    """Each subclass in `Tool` registers a kind: the file's reader, the designer's form and the toolbox follow it."""

    title: ClassVar[str]
    about: ClassVar[str]
    runner: ClassVar[str]  # the toolbox's `Kind` for it, by name, so that its libraries load only when it is used
    reaches_outside: ClassVar[bool] = True  # then dry runs and evals put a stand-in in its place

    description: str = ""
    parameters: Schema = Field(default_factory=lambda: {"type": "object", "properties": {}})
    approval: bool = False
    repeatable: bool = False
    # Left out of a dump when unset, because users' consents are stored as digests of it.
    given: dict[str, JsonValue] = Field(default_factory=dict, exclude_if=operator.not_)
    save_as: str = Field("", exclude_if=operator.not_)
    approvers: Approvers = Field(default_factory=list)
    approval_timeout: float | None = Field(None, gt=0, le=MAX_APPROVAL_SECONDS, exclude_if=operator.not_)

    @property
    def address(self) -> str:
        """The name of the studio's address that it calls, if it calls one."""
        return ""

    def at(self, addresses: Mapping[str, str]) -> Self:
        """With its address spelt out, if that is among these."""
        return self

    @property
    def secrets(self) -> set[str]:
        """The names in its `{secret.NAME}` placeholders."""
        return set()


class FixedTool(ToolBase):
    title = "Fixed reply"
    about = "to try a team before the real tool exists"
    runner = "swarmstudio.tools.fixed:Fixed"
    reaches_outside = False

    kind: Literal["fixed"] = "fixed"
    reply: Annotated[str, Control("Reply", "text", "{parameter} is filled in with what the model gave.")] = ""


class HttpTool(ToolBase):
    title = "HTTP"
    about = "calls a web API"
    runner = "swarmstudio.tools.web.http:Http"

    kind: Literal["http"] = "http"
    method: Annotated[
        str, Field(pattern=f"(?i)^({'|'.join(_METHODS)})$"), Control("Method", "choice", choices=_METHODS)
    ] = "GET"
    url: Annotated[
        str,
        Control(
            "URL",
            help="{parameter} and {secret.NAME} are filled in here, in headers and in the body. "
            "It can start with {address.NAME}, which is set under Use it.",
            placeholder="https://example.com/search?q={query}",
            offers="secrets",
        ),
    ]
    headers: Annotated[dict[str, str], Control("Headers", "pairs", placeholder="header")] = Field(default_factory=dict)
    body: Annotated[JsonValue, Control("Body", "json", "JSON, or plain text.", '{"query": "{query}"}')] = None
    timeout: ToolTimeout = None

    @property
    def secrets(self) -> set[str]:
        return set(_SECRET.findall(json.dumps([self.url, self.headers, self.body], ensure_ascii=False)))

    @property
    def address(self) -> str:
        return found[1] if (found := _ADDRESS.match(self.url)) else ""

    def at(self, addresses: Mapping[str, str]) -> Self:
        found = _ADDRESS.match(self.url)
        if not found or found[1] not in addresses:
            return self
        return self.model_copy(update={"url": addresses[found[1]] + self.url[found.end() :]})


class PythonTool(ToolBase):
    title = "Python"
    about = "runs your code in a sandbox"
    runner = "swarmstudio.tools.python:Python"
    reaches_outside = False

    kind: Literal["python"] = "python"
    code: Annotated[
        str,
        Control(
            "Code",
            "code",
            "The parameters are variables, and the last expression is the result. It has no network.",
            "amount * 0.92",
        ),
    ]


class McpTool(ToolBase):
    title = "MCP"
    about = "the tools of an MCP server"
    runner = "swarmstudio.tools.mcp.kind:Mcp"

    kind: Literal["mcp"] = "mcp"
    server: Annotated[str, Control("Server", help="One that an admin has set up.", offers="servers")]
    only: Annotated[
        list[str] | None, Control("Only these of its tools", "list", "Separated by commas.", "all of them")
    ] = None
    timeout: ToolTimeout = None


class DocumentsTool(ToolBase):
    title = "Documents"
    about = "searches a collection of your documents"
    runner = "swarmstudio.tools.documents:Documents"
    reaches_outside = False

    kind: Literal["documents"] = "documents"
    collection: Annotated[str, Control("Collection", offers="collections")]

    @model_validator(mode="before")
    @classmethod
    def _takes_a_query(cls, keys: Any) -> Any:
        """Its parameters are always these, whatever a tool of another kind left behind."""
        query = {"type": "string", "description": "What to look for, in words that the documents would use."}
        parameters = {"type": "object", "properties": {"query": query}, "required": ["query"]}
        return keys | {"parameters": parameters} if isinstance(keys, dict) else keys


class InstalledTool(ToolBase):
    """The built-in or plugin tool of the same name, so that it can have `given`, `approval` and the like."""

    title = "Installed"
    about = "the built-in or plugin tool of this name, with your rules for it"

    kind: Literal["installed"] = "installed"


Tool = Annotated[
    FixedTool | HttpTool | PythonTool | McpTool | DocumentsTool | InstalledTool, Field(discriminator="kind")
]


def definition(tool: Tool | None) -> Tool | None:
    """None where the team file does not say what the tool does."""
    return None if isinstance(tool, InstalledTool) else tool


class NodeBase(Part):
    description: str = ""
    join: bool = False
    save_as: str = ""


class Agent(NodeBase):
    kind: Literal["agent"] = "agent"
    prompt: str = ""
    model: str | None = None
    fallback_models: list[str] | None = Field(None, max_length=MAX_FALLBACKS)
    settings: Settings = Settings()
    tools: list[str] = Field(default_factory=list)
    role: str = ""
    goal: str = ""
    backstory: str = ""
    task: str = ""
    expected_output: str = ""
    sees: list[str] | None = None
    output_schema: Schema | None = None
    must_hand_off: bool = False
    examples: Examples = Field(default_factory=list)  # messages that it should answer itself

    @property
    def told(self) -> str:
        """All that its author says to it."""
        return "\n\n".join(getattr(self, key) for key in AGENT_TEXTS)


class ToolStep(NodeBase):
    kind: Literal["tool"] = "tool"
    tool: str
    arguments: dict[str, JsonValue] = Field(default_factory=dict)


class HumanStep(NodeBase):
    kind: Literal["human"] = "human"
    prompt: str = ""
    choices: list[str] = Field(default_factory=list)
    approvers: Approvers = Field(default_factory=list)


class ReplyStep(NodeBase):
    kind: Literal["reply"] = "reply"
    text: str


class NodeOutput(Part):
    node: str


class TeamBase(Part):
    format: Literal[1] = 1
    name: str = ""
    description: str = ""
    model: str | None = None
    fallback_models: list[str] | None = Field(None, max_length=MAX_FALLBACKS)
    settings: Settings = Settings()
    entry: str | None = None
    handoffs: Literal["drawn", "any"] = "drawn"
    inputs: dict[str, str | Input] = Field(default_factory=dict)
    state: dict[str, JsonValue] = Field(default_factory=dict)
    input_guards: list[Guard] = Field(default_factory=list)
    output_guards: list[Guard] = Field(default_factory=list)
    stop_phrase: str = ""
    output: Literal["last", "document", "conversation"] | NodeOutput = "last"
    limits: Limits = Limits()
    nodes: "dict[str, Node]" = Field(min_length=1)
    edges: list[Edge] = Field(default_factory=list)
    tools: dict[str, Tool] = Field(default_factory=dict)
    layout: dict[str, tuple[float, float]] = Field(default_factory=dict)

    @property
    def entry_name(self) -> str:
        guards = self.guard_names
        return self.entry or next((name for name in self.nodes if name not in guards), next(iter(self.nodes)))

    @property
    def guard_names(self) -> set[str]:
        return {guard.node for guard in (*self.input_guards, *self.output_guards)}

    @property
    def input_specs(self) -> dict[str, Input]:
        """The inputs, with the short form written out."""
        return {name: Input(ask=about) if isinstance(about, str) else about for name, about in self.inputs.items()}


class NestedTeam(TeamBase):
    kind: Literal["team"] = "team"
    join: bool = False
    save_as: str = ""


def _node_kind(node: Any) -> Any:
    return node.get("kind", "agent") if isinstance(node, dict) else getattr(node, "kind", None)


Node = Annotated[
    Annotated[Agent, Tag("agent")]
    | Annotated[NestedTeam, Tag("team")]
    | Annotated[ToolStep, Tag("tool")]
    | Annotated[HumanStep, Tag("human")]
    | Annotated[ReplyStep, Tag("reply")],
    Discriminator(
        _node_kind,
        custom_error_type="node_kind",
        custom_error_message="a node is a mapping, and its kind is agent, team, tool, human or reply",
    ),
]


class Team(TeamBase):
    name: str = Field(min_length=1)
    slug: str = Field("", max_length=SLUG_LENGTH, exclude_if=operator.not_)

    @field_validator("slug")
    @classmethod
    def _suits_an_address(cls, slug: str) -> str:
        if slug and not re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", slug):
            raise ValueError("a slug is lower-case letters and digits, with hyphens between, such as airline-desk")
        if re.fullmatch(NOT_A_SLUG, slug):
            raise ValueError("a slug cannot be new or import, or look like a team's id")
        return slug


NestedTeam.model_rebuild()
