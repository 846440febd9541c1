"""Reading and writing team files. Whatever cannot be read raises `TeamFileError`."""

from swarmstudio.engine.teamfile.comments import comments_in, with_comments
from swarmstudio.engine.teamfile.document import Document, document_of, load, load_whole, parse, read
from swarmstudio.engine.teamfile.faults import Fault, Place, TeamFileError, closest, refusal, spell_place
from swarmstudio.engine.teamfile.merging import merge
from swarmstudio.engine.teamfile.source import Source, decode, load_data, read_text
from swarmstudio.engine.teamfile.tidying import tidy
from swarmstudio.engine.teamfile.writing import dump

__all__ = [
    "Document",
    "Fault",
    "Place",
    "Source",
    "TeamFileError",
    "closest",
    "comments_in",
    "decode",
    "document_of",
    "dump",
    "load",
    "load_data",
    "load_whole",
    "merge",
    "parse",
    "read",
    "read_text",
    "refusal",
    "spell_place",
    "tidy",
    "with_comments",
]
