import pytest


@pytest.fixture
def model(model_server, monkeypatch):
    for name, value in model_server.environment().items():
        monkeypatch.setenv(name, value)
    return "openai/test-model"
