"""What did not carry over."""

from collections import defaultdict

from swarmstudio.text import shorten


class Notes:
    def __init__(self) -> None:
        self._said: dict[str, None] = {}
        self._left_out: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, *sentences: str) -> None:
        self._said |= dict.fromkeys(sentences)

    def left_out(self, owner: str, key: str) -> None:
        """Only the key is named, as its value could be a secret."""
        self._left_out[owner][f"`{shorten(key, 60)}`"] = None

    def sentences(self) -> list[str]:
        owners: dict[str, list[str]] = defaultdict(list)
        for owner, keys in self._left_out.items():
            owners[", ".join(keys)].append(f"`{owner}`")
        return [*self._said, *(f"Not carried over from {', '.join(who)}: {keys}." for keys, who in owners.items())]
