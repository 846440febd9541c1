"""What runs did, to be drawn over the designed graph. Nodes go by path."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from swarmstudio.engine.graph import EdgeKey


@dataclass(frozen=True)
class EdgeMark:
    weight: float = 0  # the heaviest edge is drawn thickest
    label: str = ""
    href: str = ""
    unused: bool = False


@dataclass(frozen=True)
class NodeMark:
    note: str = ""
    href: str = ""
    unused: bool = False


@dataclass(frozen=True)
class Overlay:
    edges: Mapping[EdgeKey, EdgeMark] = field(default_factory=dict)
    nodes: Mapping[str, NodeMark] = field(default_factory=dict)
