"""The designer's checks. An error is what cannot run; advice is a warning."""

from swarmstudio.engine.lint.checks import check, errors, placeholders_at
from swarmstudio.engine.lint.of_tools.credentials import keys_in
from swarmstudio.engine.lint.problems import Fix, Operation, Problem, Setup

__all__ = ["Fix", "Operation", "Problem", "Setup", "check", "errors", "keys_in", "placeholders_at"]
