"""CrewAI projects: as YAML, as JSON, and as Python that is read and never run."""
