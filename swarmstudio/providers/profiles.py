"""What is known of a provider before the first call. Anything else is learnt from a refusal; see `adaptations`.

A profile goes by the address, not the preset: a compatible server behind OPENAI_BASE_URL is not OpenAI, and OpenAI
added as another server is.
"""

import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from swarmstudio.providers.adaptations import MAX_TOKENS, ROOT_UNIONS
from swarmstudio.providers.schemas.strict import ANTHROPIC_RULES, OPENAI_RULES, StrictRules
from swarmstudio.providers.setup import Endpoint

# Seconds of silence after which a call is tried again: before the reply's first word, and after it. A model may think
# long before it speaks; a local one may also be loading, and Ollama is silent while its model writes a call.
HOSTED_PATIENCE = (300, 120)
LOCAL_PATIENCE = (600, 300)


@dataclass(frozen=True)
class Profile:
    provider: str = ""  # the preset whose `Server` speaks to it, whichever the connection was added as
    refuses: frozenset[str] = frozenset()  # settings, and the names that `adaptations` and the formats use
    strict: StrictRules | None = None  # which schemas it can enforce
    call_ids: str = ""  # a pattern for the ids that it takes; a history may hold another provider's
    rich_parameters: bool = True  # if not, it drops most of a tool's schema without a word
    hosted: bool = False

    @property
    def patience(self) -> tuple[float, float]:
        return HOSTED_PATIENCE if self.hosted else LOCAL_PATIENCE


_LOCAL_SETTINGS = frozenset({"top_k", "min_p", "repeat_penalty"})
_CHAT_SETTINGS = frozenset({"stop", "seed", "frequency_penalty", "presence_penalty"})
_HOSTED = Profile(hosted=True)
_OPENAI = replace(
    _HOSTED,
    provider="azure",  # the Responses API
    refuses=_LOCAL_SETTINGS | _CHAT_SETTINGS | {MAX_TOKENS, ROOT_UNIONS},
    strict=OPENAI_RULES,
    call_ids=r".{1,40}",
)
# These do not reason, and take the settings that only chat completions have.
_OLDER_GPT = re.compile(r"(ft:)?(chat)?gpt-[34]")
_OLDER_OPENAI = replace(_OPENAI, refuses=_OPENAI.refuses - _CHAT_SETTINGS | {"include", "reasoning.summary"})

_ANTHROPIC = replace(
    _HOSTED, provider="anthropic", refuses=frozenset({ROOT_UNIONS}), strict=ANTHROPIC_RULES, call_ids=r"[A-Za-z0-9_-]+"
)

_BY_PROVIDER = {
    "azure": _OPENAI,
    "anthropic": _ANTHROPIC,
    "ollama": Profile(rich_parameters=False),
}
_BY_HOST = {
    r"(\w+\.)?api\.openai\.com|[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com": _OPENAI,
    r"api\.anthropic\.com": _ANTHROPIC,
    r"api\.mistral\.ai": replace(_HOSTED, refuses=_LOCAL_SETTINGS | {"seed"}, call_ids=r"[A-Za-z0-9]{9}"),
    r"api\.groq\.com": replace(_HOSTED, refuses=_LOCAL_SETTINGS | {"reasoning_content"}),
    r"generativelanguage\.googleapis\.com": replace(_HOSTED, refuses=_LOCAL_SETTINGS),
    r"openrouter\.ai|api\.(deepseek\.com|z\.ai|x\.ai|moonshot\.ai)|dashscope[\w-]*\.aliyuncs\.com": _HOSTED,
    r"bedrock-[\w.-]+\.(api\.aws|amazonaws\.com)": _HOSTED,
}


def profile_of(endpoint: Endpoint, model: str = "") -> Profile:
    host = urlsplit(endpoint.url).hostname or ""
    by_host = (profile for pattern, profile in _BY_HOST.items() if re.fullmatch(pattern, host))
    profile = _BY_PROVIDER.get(endpoint.provider) or next(by_host, Profile())
    return _OLDER_OPENAI if profile is _OPENAI and _OLDER_GPT.match(model) else profile
