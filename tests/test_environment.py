import pytest

from swarmstudio import environment
from swarmstudio.database.config import database_in
from swarmstudio.environment import BadVariable


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        ("", ""),
        (" https://Studio.Example.com/ ", "https://studio.example.com"),
        ("https://example.com:443", "https://example.com"),
        ("http://example.com:8000", "http://example.com:8000"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
    ],
)
def test_the_public_address_is_spelled_as_an_origin(monkeypatch, typed, origin):
    monkeypatch.setenv("ADDRESS", typed)
    assert environment.origin("ADDRESS") == origin


@pytest.mark.parametrize("typed", ["example.com", "ftp://example.com", "https://example.com/studio", "http://a:port"])
def test_a_bad_public_address_is_refused(monkeypatch, typed):
    monkeypatch.setenv("ADDRESS", typed)
    with pytest.raises(BadVariable, match="ADDRESS must be an address"):
        environment.origin("ADDRESS")


@pytest.mark.parametrize("typed", ["0", "-1", "nan", "inf", "15s"])
def test_seconds_are_above_zero(monkeypatch, typed):
    monkeypatch.setenv("LEASE", typed)
    with pytest.raises(BadVariable, match="LEASE must be"):
        environment.seconds("LEASE", default=15)


def test_options_in_a_database_address_join_ours(monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE", "postgresql://me:p%40ss@db/studio?sslmode=require")
    config = database_in("DATABASE", default=tmp_path)
    assert (config["PASSWORD"], config["OPTIONS"]["sslmode"]) == ("p@ss", "require")
    assert "pool" in config["OPTIONS"]


def test_a_setting_may_come_from_a_file(monkeypatch, tmp_path):
    monkeypatch.setenv("KEY_FILE", str(tmp_path / "key"))
    with pytest.raises(BadVariable, match="KEY_FILE cannot be read"):
        environment.text("KEY")
    (tmp_path / "key").touch()
    with pytest.raises(BadVariable, match="KEY_FILE is empty"):
        environment.text("KEY")
    (tmp_path / "key").write_text("from the file\r\n")
    assert environment.text("KEY") == "from the file"
    monkeypatch.setenv("KEY", "from the variable")
    assert environment.text("KEY") == "from the variable"


def test_more_hosts_are_names_with_no_wildcard(monkeypatch):
    monkeypatch.setenv("HOSTS", "Host.Docker.Internal, studio:8000,, [::2]")
    assert environment.hosts("HOSTS") == ["host.docker.internal", "studio", "[::2]"]
    monkeypatch.setenv("HOSTS", "studio, *")
    with pytest.raises(BadVariable, match="HOSTS must be host names"):
        environment.hosts("HOSTS")
