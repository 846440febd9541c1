"""A form acts once, however often the browser sends it.

Django masks the CSRF token afresh for each page, so the token and the fields together identify one press of a button.
The first request with them runs the view. A double click gets the same answer, and a later reload is told that the
form was already sent. A form that was refused, or that changed nothing, can be sent again.
"""

import hashlib
import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

from cryptography.fernet import Fernet
from django.contrib import messages
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from swarmstudio.errors import Refused
from swarmstudio.submissions.models import Submission
from swarmstudio.web.requests import previous_page

DOUBLE_CLICK = timedelta(seconds=10)
LONGEST_WAIT = timedelta(seconds=60)
REMEMBERED_FOR = timedelta(days=30)

View = TypeVar("View", bound=Callable[..., Any])


def repeatable(view: View) -> View:
    """Marks a view that must run for each request, such as one whose effect is a cookie."""
    view.repeatable = True  # type: ignore[attr-defined]
    return view


def answer_once(request: HttpRequest, act: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    content = _digest(request)
    key = hashlib.sha256(content).hexdigest()
    cipher = Fernet(urlsafe_b64encode(salted_hmac("swarmstudio.submissions", content, algorithm="sha256").digest()))
    while earlier := _claim(key):
        if earlier.answer:
            return _replay(request, cipher.decrypt(earlier.answer))
        if earlier.answered:
            messages.info(request, "That form was already sent, so nothing was done again.")
            return HttpResponseRedirect(earlier.redirect or previous_page(request))
        if timezone.now() - earlier.received > LONGEST_WAIT:
            raise Refused("That form was already sent, and has had no answer. Check whether it took effect.", 409)
        time.sleep(0.1)
    return _act(request, act, key, cipher)


def _digest(request: HttpRequest) -> bytes:
    fields = [request.user.pk, request.get_full_path(), sorted(request.POST.lists())]
    digest = hashlib.sha256(json.dumps(fields).encode())
    for name in request.FILES:
        for upload in request.FILES.getlist(name):
            digest.update(json.dumps([name, upload.name, upload.size]).encode())
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
    return digest.digest()


@transaction.atomic
def _claim(key: str) -> Submission | None:
    """None for the first request, which is to act. The others get its row."""
    now = timezone.now()
    Submission.objects.filter(received__lt=now - REMEMBERED_FOR).delete()
    settled = Submission.objects.filter(answered__lt=now - DOUBLE_CLICK).exclude(answer="")
    settled.filter(changed_something=False).delete()
    settled.update(answer="")
    submission, is_first = Submission.objects.get_or_create(key=key)
    return None if is_first else submission


def _act(request: HttpRequest, act: Callable[[], HttpResponseBase], key: str, cipher: Fernet) -> HttpResponseBase:
    submission, writes = Submission.objects.filter(key=key), _WriteDetector()
    try:
        with connection.execute_wrapper(writes):
            response = act()
    except Exception:
        submission.delete()
        raise
    if response.status_code >= 400 or not isinstance(response, HttpResponse):
        submission.delete()
    else:
        submission.update(
            answered=timezone.now(),
            changed_something=writes.seen,
            redirect=response.get("Location", ""),
            answer=cipher.encrypt(_recorded(request, response)).decode(),
        )
    return response


class _WriteDetector:
    seen = False

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.seen |= sql.lstrip().upper().startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *rest)


def _recorded(request: HttpRequest, response: HttpResponse) -> bytes:
    """With the messages for the next page, since the browser drops the first answer and its cookies."""
    notices = _take_messages(request) if response.has_header("Location") else []
    for level, text in notices:
        messages.add_message(request, level, text)
    return json.dumps([response.status_code, dict(response.headers), notices]).encode() + b"\n" + response.content


def _replay(request: HttpRequest, recorded: bytes) -> HttpResponse:
    head, _, content = recorded.partition(b"\n")
    status, headers, notices = json.loads(head)
    for level, text in dict.fromkeys([*_take_messages(request), *map(tuple, notices)]):
        messages.add_message(request, level, text)
    if "Location" in headers:
        return HttpResponseRedirect(headers["Location"], status=status)
    return HttpResponse(content, status=status, headers=headers)


def _take_messages(request: HttpRequest) -> list[tuple[int, str]]:
    return [(message.level, str(message)) for message in messages.get_messages(request)]
