from datetime import timedelta

from runs.guests import messages, tokens
from swarmstudio.errors import Refused
from swarmstudio.jobs.registry import Attempt, TryAgain, back_off, job, periodic


# Not atomic: a worker that ends a run holds its lease while it adds this job, so the job must be locked last.
@job("guests.send_kept", retries=back_off(5, 600, timedelta(days=1)))
def send_kept(attempt: Attempt) -> None:
    try:
        messages.send_kept(attempt.key)
    except Refused as refused:
        raise TryAgain(refused.message) from refused


periodic("guests.delete_expired_tokens", seconds=600)(tokens.delete_expired)
