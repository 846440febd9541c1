"""What follows a failed model call: which model takes it next, and after how long. It reads only the turn's log."""

import random
from collections.abc import Sequence

from swarmstudio.engine.events import ModelFailed

RETRY_DELAYS = (0.5, 1, 2, 4, 8, 16, 30)
MAX_ADAPTATIONS = 8


def next_try(models: Sequence[str], failures: Sequence[ModelFailed]) -> tuple[str, float] | None:
    """The model to call after the last of `failures`, and the seconds to wait first; None if none is left.

    A later model is called at once. After the last, those whose fault may pass are tried again, with back-off.
    """
    last = failures[-1]
    usable = [model for model in models if not _is_out(model, failures)]
    if last.kind == "adapt" and last.model in usable:
        return last.model, 0
    if later := [model for model in usable if models.index(model) > models.index(last.model)]:
        return later[0], 0
    if not usable:
        return None
    own = [failure for failure in failures if failure.model == usable[0]]
    if not own or own[-1].kind != "retry":
        return usable[0], 0
    delay = RETRY_DELAYS[sum(failure.kind == "retry" for failure in own) - 1]
    return usable[0], delay * random.uniform(1, 1.25)  # so that runs hit by one outage spread out


def _is_out(model: str, failures: Sequence[ModelFailed]) -> bool:
    own = [failure for failure in failures if failure.model == model]
    kinds = [failure.kind for failure in own]
    cannot_fit = any(failure.kind == "overflow" and failure.room is None for failure in own)
    tried_enough = kinds.count("retry") > len(RETRY_DELAYS) or kinds.count("adapt") > MAX_ADAPTATIONS
    return cannot_fit or tried_enough or "fatal" in kinds
