"""The studio for programs: a REST API, and each team as a model for OpenAI clients."""
