"""Change one entry of a YAML file that people write in, and leave all else as they typed it, comments too."""

import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, ScalarNode
from ruamel.yaml.reader import Reader

_PLAIN = re.compile(r"(?!(?:null|true|false)$)[^\W\d_][\w.-]*(?: [\w.-]+){0,5}", re.IGNORECASE)


class YamlText:
    """The text of a valid YAML file, with methods that change single entries in place.

    A `section` is a top-level key, or None for the top level itself.
    """

    def __init__(self, content: bytes, is_lenient: bool = False) -> None:
        self._pure = is_lenient  # The pure-Python parser, used for codebooks, accepts [Why?] without quotes.
        text = content.decode(Reader(io.BytesIO(content)).encoding or "utf-8").removeprefix("\ufeff")
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._set(re.sub(r"\r\n?", "\n", text).removesuffix("\n") + "\n")

    def __bytes__(self) -> bytes:
        return self._text.replace("\n", self._newline).encode()

    @property
    def values(self) -> Any:
        return YAML(typ="base", pure=self._pure).load(self._text)

    @property
    def is_empty(self) -> bool:
        return self._root is None

    def put(self, section: str | None, key: object, value: object) -> None:
        """Set a key's value in a mapping, adding the key if it is new."""
        for name, old in self._block(section)[1]:
            if name and _is_same(name.value, key):
                start = self._offset(name.end_mark)
                end = max(self._end(old), self._text.index(":", start) + 1)
                return self._replace(start, end, f": {flow(value)}", old)
        return self._add(section, f"{flow(key)}: {flow(value)}")

    def append(self, section: str | None, item: object) -> None:
        self._add(section, f"- {flow(item)}")

    def entries(self, section: str | None) -> list[tuple[str | None, Any]]:
        """A section's entries: each key with its value or, for a list, None with each item."""
        found = self._block(section)[1] if not section or self._find(section) else []
        return [(name.value if name else None, _value(node)) for name, node in found]

    def drop(self, section: str, is_unwanted: Callable[[Any], bool]) -> None:
        """Remove a section's unwanted entries. The test is given a mapping's keys, or a list's items."""
        found = enumerate(self.entries(section))
        self.replace(section, {index: None for index, (key, value) in found if is_unwanted(key or value)})

    def replace(self, section: str | None, new: Mapping[int, tuple[object, object] | None]) -> None:
        """Replace entries, given by their index in `entries`, with another key and value. None removes an entry."""
        entries = self._block(section)[1] if new else []
        for index in sorted(new, reverse=True):  # From the end, the earlier entries stay where they were.
            (name, node), entry = entries[index], new[index]
            start = self._offset((name or node).start_mark)
            text = "" if entry is None else f"{flow(entry[0])}: {flow(entry[1])}" if name else f"- {flow(entry[1])}"
            end = (
                max(self._end(node), self._text.index(":", self._offset(name.end_mark)) + 1)
                if name
                else self._end(node)
            )
            self._replace(start if name else self._text.rindex("-", 0, start), end, text, node)

    def _add(self, section: str | None, entry: str) -> None:
        """Add a line after a section's last entry, indented as its first entry is."""
        head, entries = self._block(section)
        if entries:
            (name, first), last = entries[0], entries[-1][1]
            start = self._offset((name or first).start_mark)
            start = start if name else self._text.rindex("-", 0, start)
            indent, after = self._text[self._text.rfind("\n", 0, start) + 1 : start], self._end(last)
        else:
            indent, after = ("  ", self._offset(head.end_mark)) if head else ("", len(self._text) - 1)
        rest = re.compile(r".*\n(?: +#.*\n)*").match(self._text, after)
        assert rest
        self._set(f"{self._text[: rest.end()]}{indent}{entry}\n{self._text[rest.end() :]}")

    def _find(self, section: str) -> Any:
        """The nodes of a section's key and value, or None if there is no such section."""
        pairs = self._root.value if isinstance(self._root, MappingNode) else ()
        return next(((name, node) for name, node in pairs if name.value == section), None)

    def _block(self, section: str | None) -> tuple[Any, list[tuple[Any, Any]]]:
        """The node of a section's key, and the (key, value) nodes of its entries. A list's items have None for a key.

        This may change the text: a missing section is added, and an inline one is rewritten with an entry on each line.
        """
        if section and not self._find(section):
            self._add(None, f"{section}:")
        head, node = self._find(section) if section else (None, self._root)
        if node is None or (isinstance(node, ScalarNode) and not node.value and not node.style):
            return head, []
        if isinstance(node, ScalarNode):
            entries = [(None, node)] if node.value else []
        else:
            entries = node.value if isinstance(node, MappingNode) else [(None, item) for item in node.value]
            if not node.flow_style:
                return head, entries
        lines = [f"{flow(name.value)}: " if name else "- " for name, _ in entries]
        indent, colon = ("  ", ":") if head else ("", "")
        block = "".join(
            f"\n{indent}{line}{flow(_value(value))}" for line, (_, value) in zip(lines, entries, strict=True)
        )
        start = self._offset(head.end_mark if head else node.start_mark)
        self._replace(start, self._end(node), colon + block, node)
        return self._block(section)

    def _replace(self, start: int, end: int, new: str, node: Any) -> None:
        """Replace a stretch of the text that holds `node`. Any comments in it are kept, on lines of their own."""
        gaps, line_end = self._text[start:end], self._text.index("\n", end)
        for leaf in reversed(list(_leaves(node))):
            gaps = gaps[: self._offset(leaf.start_mark) - start] + " " + gaps[self._end(leaf) - start :]
        comments = "".join(f"\n  {comment}" for comment in re.findall(r"(?<=\s)#.*", gaps))
        line_start = self._text.rfind("\n", 0, start) + 1
        line = self._text[line_start:start] + new + self._text[end:line_end]
        kept = (line if line.strip() else "") + comments
        lines = kept.lstrip("\n") + "\n" if kept else ""
        self._set(self._text[:line_start] + lines + self._text[line_end + 1 :])

    def _set(self, text: str) -> None:
        self._text = text
        vars(self).pop("_root", None)

    @cached_property
    def _root(self) -> Any:
        """The root node of the parsed text. After a change, the text is parsed again only when this is next read."""
        self._line_starts = [0, *(found.end() for found in re.finditer("[\n\x85\u2028\u2029]", self._text))]
        return YAML(typ="base", pure=self._pure).compose(self._text)

    def _offset(self, position: Any) -> int:
        """The offset in the text of a line and column that the parser gives."""
        return int(self._line_starts[position.line] + position.column)

    def _end(self, node: Any) -> int:
        """The offset just after a node's last character. The parser's own end of a block is where the next starts."""
        if isinstance(node, ScalarNode) or node.flow_style:
            return len(self._text[: self._offset(node.end_mark)].rstrip())
        return self._end(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])


def _is_same(typed: str, key: object) -> bool:
    return int(typed) == key if isinstance(key, int) and typed.isdecimal() else typed == key


def _leaves(node: Any) -> Iterator[Any]:
    if isinstance(node, ScalarNode):
        yield node
    else:
        for child in node.value:
            for part in child if isinstance(child, tuple) else [child]:
                yield from _leaves(part)


def _value(node: Any) -> Any:
    if isinstance(node, MappingNode):
        return {name.value: _value(child) for name, child in node.value}
    return node.value if isinstance(node, ScalarNode) else [_value(child) for child in node.value]


def flow(value: object) -> str:
    """A value as YAML on one line (flow style), quoted only where that may be needed."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if not isinstance(value, str) or _PLAIN.fullmatch(value):
        return str(value)
    quoted = json.dumps(value, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in quoted)
