"""What a run's `documents` tools search."""

from dataclasses import dataclass
from uuid import UUID

from designer.documents import access, search
from swarmstudio.database.connections import DatabaseThreads
from swarmstudio.engine.citations import CitedPassage
from swarmstudio.engine.ports import ToolError

_searchers = DatabaseThreads(4, "documents")


@dataclass(frozen=True)
class TeamLibrary:
    """Each search asks what is attached now, so a collection that is taken away is lost to live runs too."""

    team_id: UUID

    async def search(self, collection: str, query: str) -> list[CitedPassage]:
        return await _searchers.run(self._search, collection, query)

    def _search(self, name: str, query: str) -> list[CitedPassage]:
        attached = access.uses_in_effect(self.team_id).filter(access.called(name))
        use = attached.select_related("collection").first()
        found = search.find(use.collection, query) if use else []
        if not (use and attached.filter(id=use.id).exists()):  # the encoder may have taken a while
            raise ToolError(
                f"No collection named “{name}” is attached to this team. Its owner attaches it under Documents."
            )
        return [CitedPassage(each.label, each.document.name, each.page, each.heading, each.text) for each in found]
