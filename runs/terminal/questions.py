"""Asking the person at the terminal what a waiting run needs to know."""

import json
import sys
from datetime import datetime

from runs.terminal.screen import Screen
from swarmstudio.engine.events import Answered, Json


def ask(screen: Screen, question: Json) -> Answered:
    """Raises EOFError when there is nobody to answer."""
    screen.say(f"\n{question['node']} needs you: {question['prompt']}", "bold yellow")
    if question["kind"] in ("question", "human"):
        return Answered(id=question["id"], text=_text(screen, question["choices"]))
    screen.say(f"{question['tool']} {json.dumps(question['arguments'], ensure_ascii=False)}")
    if given := question.get("given"):
        screen.say(f"Given by the run: {json.dumps(given, ensure_ascii=False)}")
    if deadline := question.get("deadline"):
        screen.say(f"It is refused if not approved by {datetime.fromisoformat(deadline).astimezone():%d %b, %H:%M:%S}.")
    return _decision(screen, question["id"])


def ask_input(screen: Screen, name: str, about: str) -> str:
    """Raises EOFError when there is nobody to answer."""
    screen.say(f"{name}: {about}" if about else f"{name}:", "bold yellow")
    return _line()


def _text(screen: Screen, choices: list[str]) -> str:
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    for number, choice in numbered.items():
        screen.say(f"  {number}. {choice}")
    text = _line()
    return text if text in choices else numbered.get(text, text)


def _decision(screen: Screen, id: str) -> Answered:
    while True:
        screen.say("Type yes; or yes and other arguments as JSON; or no and, if you like, a reason.", "dim")
        word, _, rest = _line().partition(" ")
        word = word.lower().rstrip(",.:")
        if word in ("n", "no"):
            return Answered(id=id, approve=False, reason=rest)
        if word in ("y", "yes"):
            try:
                return Answered(id=id, approve=True, arguments=json.loads(rest) if rest else None)
            except ValueError:
                screen.say("The arguments must be one JSON object.", "red")


def _line() -> str:
    line = sys.stdin.buffer.readline() if sys.stdin else b""
    if not line:
        raise EOFError
    return line.decode(errors="replace").strip()
