"""Encryption at rest for keys and secrets, under the studio's secret key.

Store what is sealed in a field whose name begins with `sealed`. After a lost key, `resetkey` finds it by that name, and
empties the field if it may be blank or else deletes its row.
"""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def seal(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def unseal(sealed: str) -> str:
    return _cipher().decrypt(sealed).decode()


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("swarmstudio.vault", "key", algorithm="sha256").digest()))
