"""Collections for tests, indexed in the test's own process."""

import io

from designer.documents import actions, search
from swarmstudio.jobs import registry
from swarmstudio.jobs.models import Job


def work():
    """Does the documents' jobs, as a worker would."""
    while job := Job.objects.filter(kind__startswith="documents.").order_by("id").first():
        job.delete()
        registry.kinds()[job.kind].work(registry.Attempt(job.key))


def add(collection, name, content, user=None):
    data = content.encode() if isinstance(content, str) else content
    return actions.add_document(collection, user or collection.owner, name, io.BytesIO(data))


def collection_of(user, files, name="Help"):
    collection = actions.create_collection(user, name)
    for path, content in files.items():
        add(collection, path, content)
    work()
    return collection


def found(collection, query):
    return [passage.document.name for passage in search.find(collection, query)]
