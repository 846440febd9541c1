"""What a server answered, and how a model is shown it."""

import re
from dataclasses import dataclass
from functools import cached_property

from yarl import URL

from swarmstudio.tools.readable import not_text, unescaped

_MEDIA = re.compile(r"(image|audio|video|font)/(?!.*(xml|mpegurl)$).*|application/(pdf|zip|gzip)")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_SAMPLE = 4096


def is_media(content_type: str) -> bool:
    return bool(_MEDIA.fullmatch(content_type))


@dataclass(frozen=True)
class Response:
    url: URL
    status: int
    reason: str
    content_type: str
    charset: str | None
    location: str | None
    body: bytes = b""
    unread_bytes: int = 0  # of a large picture or the like, which is not downloaded

    @cached_property
    def text(self) -> str:
        from w3lib.encoding import html_to_unicode  # an idle studio need not hold its parser

        return html_to_unicode(f"charset={self.charset}" if self.charset else None, self.body)[1]

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {self.reason}".strip()

    @property
    def is_text(self) -> bool:
        if self.unread_bytes or (self.body and is_media(self.content_type)) or self.body.startswith(b"%PDF-"):
            return False
        # Servers give any type to anything. Of random bytes, one in twelve is such a control character.
        sample = self.text[:_SAMPLE]
        return len(_CONTROL.findall(sample)) <= max(3, len(sample) // 50)

    def readable(self) -> str:
        """Its text, or a line that says what it is instead."""
        if self.is_text:
            return unescaped(self.text)
        return not_text(self.content_type, self.unread_bytes or len(self.body))
