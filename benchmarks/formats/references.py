"""Follow each $ref within a document, as promptfoo does."""

from typing import Any
from urllib.parse import unquote

from benchmarks.formats.limits import Expansion
from harness.errors import RatchetError
from harness.text import trim

# Of references that lead to references.
LONGEST_CHAIN = 20
_NOWHERE = object()


class References:
    def __init__(self, document: Any, name: str) -> None:
        self.document = document
        self.name = name
        self.targets: dict[str, Any] = {}
        # The outermost keys that some $ref leads into.
        self.keys: set[str] = set()
        self.expansion = Expansion(name)

    def followed(self) -> Any:
        Expansion(self.name).add(self.document)  # For its depth.
        try:
            return self._followed(self.document, (), in_value=False)
        except RecursionError:
            raise RatchetError(
                f"{self.name} has a $ref that nests too deeply. Write its value out."
            ) from None

    def _followed(self, node: Any, chain: tuple[str, ...], *, in_value: bool) -> Any:
        if isinstance(node, list):
            return [self._followed(item, chain, in_value=in_value) for item in node]
        if not isinstance(node, dict):
            return node
        own = {
            key: self._followed(item, chain, in_value=in_value or key == "value")
            for key, item in node.items()
        }
        pointer = own.get("$ref")
        if not isinstance(pointer, str):
            return own
        target = self._target(pointer, chain)
        if target is _NOWHERE and in_value:
            return own  # It is a JSON Schema's own.
        if target is _NOWHERE:
            raise RatchetError(
                f"{self.name} has a $ref to {trim(pointer, 80)}, which is not in this file. Write its value out."
            )
        self.expansion.add([target])
        del own["$ref"]
        return target | own if isinstance(target, dict) and own else target

    def _target(self, pointer: str, chain: tuple[str, ...]) -> Any:
        if pointer in chain or len(chain) > LONGEST_CHAIN:
            raise RatchetError(f"{self.name} has a $ref that leads back to itself, {trim(pointer, 80)}.")
        if pointer not in self.targets:
            chain = (*chain, pointer)
            self.targets[pointer] = self._followed(self._at(pointer, chain), chain, in_value=False)
        return self.targets[pointer]

    def _at(self, pointer: str, chain: tuple[str, ...]) -> Any:
        if not pointer.startswith("#/"):
            return _NOWHERE
        keys = [unquote(part).replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]
        self.keys.add(keys[0])
        node = self.document
        for key in keys:
            if isinstance(node, dict) and "$ref" in node and key not in node:
                node = self._followed(node, chain, in_value=False)
            node = _child(node, key)
        return node


def _child(node: Any, key: str) -> Any:
    number = int(key) if key.isascii() and key.isdecimal() and len(key) < 10 else None
    if isinstance(node, dict):
        return node.get(key, node.get(number, _NOWHERE))
    if isinstance(node, list) and number is not None and number < len(node):
        return node[number]
    return _NOWHERE
