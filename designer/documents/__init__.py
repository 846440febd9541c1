"""Collections of documents, which the `documents` tool searches by words and by meaning."""
