"""Whether a person's answer fits what the run asked."""

from swarmstudio.engine import schemas
from swarmstudio.engine.events import Answered, Asked
from swarmstudio.engine.spec import MAX_TASK_BYTES
from swarmstudio.engine.state.records import State
from swarmstudio.engine.values import given


def check(state: State, answer: Answered) -> None:
    """Raises ValueError with the cause. An answer to something already settled is no error; it changes nothing."""
    if answer.id in state.pending:
        fitted(state.pending[answer.id], answer)
    elif answer.id not in (f"q{number}" for number in range(1, state.questions + 1)):
        raise ValueError(f"This run never asked “{answer.id}”. Use an id from its `pending` list.")


def fitted(asked: Asked, answer: Answered) -> Answered:
    """The answer as it is stored. Raises ValueError with the cause."""
    if len((answer.text + answer.reason).encode(errors="replace")) > MAX_TASK_BYTES:
        raise ValueError("An answer can be at most 1 MB.")
    stored = _text(asked, answer) if asked.kind in ("question", "human") else _decision(asked, answer)
    stored.by = answer.by
    return stored


def expiry(question: str) -> Answered:
    """Stands for any answer to an approval whose deadline has passed."""
    return Answered(id=question, approve=False, reason="Nobody answered before the deadline.", expired=True)


def _text(asked: Asked, answer: Answered) -> Answered:
    if not answer.text.strip():
        raise ValueError(f"{asked.node} asked a question, so the answer needs a text.")
    if not asked.choices:
        return Answered(id=answer.id, text=answer.text)
    for choice in sorted(asked.choices, key=lambda choice: choice != answer.text):
        if choice.strip().casefold() == answer.text.strip().casefold():
            return Answered(id=answer.id, text=choice)
    raise ValueError(f"Answer with one of: {', '.join(asked.choices)}.")


def _decision(asked: Asked, answer: Answered) -> Answered:
    if answer.approve is None:
        raise ValueError(f"Approve or refuse {asked.tool}: the answer needs `approve`, true or false.")
    if not answer.approve or answer.arguments is None:
        return Answered(id=answer.id, approve=answer.approve, reason=answer.reason, expired=answer.expired)
    arguments = schemas.parse(schemas.compact(given.without(answer.arguments, asked.given)))
    if problem := schemas.problem(asked.parameters or {}, arguments):
        raise ValueError(f"The changed arguments do not suit {asked.tool}: {problem}.")
    return Answered(id=answer.id, approve=True, arguments=arguments, reason=answer.reason)
