"""The error that actions raise for a user's mistake or a conflict."""


class Refused(Exception):
    """Its message names the cause and is shown as it is, on a page, in an API answer or in the terminal."""

    url = ""  # the page where the user can clear the way, if there is one

    def __init__(self, message: str, status: int = 400, code: str = "bad_request") -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}
