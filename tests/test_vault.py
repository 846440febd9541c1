import pytest
from cryptography.fernet import InvalidToken

from swarmstudio import vault


def test_only_the_same_secret_key_opens_what_was_sealed(settings):
    sealed = vault.seal("planted 密钥")
    assert "planted" not in sealed
    assert vault.unseal(sealed) == "planted 密钥"
    settings.SECRET_KEY = "another key"
    with pytest.raises(InvalidToken):
        vault.unseal(sealed)
