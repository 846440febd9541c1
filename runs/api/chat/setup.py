"""Routes for a team's chat."""

from ninja import Router
from pydantic import BaseModel, Field

from designer.access import team_or_404
from runs.api.conventions.shapes import Body, Text
from runs.chat import actions, setup_views, visitors
from runs.chat.models import TeamChat
from swarmstudio.accounts.access import UserRequest

router = Router(tags=["Guests"])


class ChatIn(Body):
    enabled: bool
    attachments: bool | None = Field(None, description="Whether guests may attach files; at first not.")
    origins: list[Text] | None = Field(None, description="The sites that may show the bubble and call /v1.")
    daily_cost: float | None = Field(None, description="US dollars; at first 5.")
    daily_runs: int | None = Field(None, description="At first 500.")


class ChatOut(BaseModel):
    url: str
    script: str = Field(description="The tag that puts a bubble on an allowed site.")
    enabled: bool
    anonymous: bool = Field(description="False if the team has an input that only a guest token can fill.")
    attachments: bool
    origins: list[str]
    daily_cost: float
    daily_runs: int


def _chat_out(request: UserRequest, chat: TeamChat) -> ChatOut:
    return ChatOut(
        url=setup_views.address_of(request, chat),
        script=setup_views.script_tag(request, chat),
        enabled=chat.enabled,
        anonymous=not visitors.unfilled_inputs(chat),
        attachments=chat.attachments,
        origins=chat.origins,
        daily_cost=chat.daily_cost,
        daily_runs=chat.daily_runs,
    )


@router.put("/teams/{team_id}/chat", response=ChatOut)
def set_chat(request: UserRequest, team_id: str, body: ChatIn) -> ChatOut:
    """Switches the team's chat on or off. What you leave out stays as it is. For the team's owner."""
    chat = actions.set_chat(team_or_404(request.user, team_id), request.user, **body.model_dump())
    return _chat_out(request, chat)
