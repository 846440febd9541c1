"""Turning text into vectors, with the built-in model or an embedding model on a connection.

Importing this package loads no numerical library. Those load with the first text.
"""

from swarmstudio.encoders.encoder import Encoder, EncoderError, Vectors

__all__ = ["Encoder", "EncoderError", "Vectors"]
