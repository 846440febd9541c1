"""What is set up in this studio for a user, as the checks need to know it."""

from django.contrib.auth.models import User

from designer.connections import catalog
from designer.toolshed import supply
from swarmstudio import plugins
from swarmstudio.engine import lint


def setup_for(user: User) -> lint.Setup:
    return lint.Setup(
        connections=frozenset(catalog.connection_names()),
        secrets=frozenset(supply.secret_names(user)),
        servers=frozenset(supply.server_names(user)),
        plugin_tools=frozenset(plugins.tool_names()),
    )
