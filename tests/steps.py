"""Count the work of a backtracking regex engine, so that a pattern's growth can be tested without a clock."""

from functools import cache
from re import _compiler, _parser
from re._constants import (
    ASSERT,
    ASSERT_NOT,
    AT,
    ATOMIC_GROUP,
    BRANCH,
    GROUPREF,
    MAX_REPEAT,
    MAXREPEAT,
    MIN_REPEAT,
    POSSESSIVE_REPEAT,
    SUBPATTERN,
)

REPEATS = (MAX_REPEAT, MIN_REPEAT, POSSESSIVE_REPEAT)
ALPHABET = " a1\nA.-_,:/\\\"'`*#{}()[]<>=|$好" + "".join(map(chr, range(33, 127)))


class Engine:
    """Only the turns of open-ended repeats count, since all else is bounded by the pattern's own size."""

    def __init__(self, pattern, flags=0):
        self.tree = _parser.parse(pattern, flags)
        self.compiled = {}
        self.flags = {}
        self.note_flags(self.tree, self.tree.state.flags)

    def note_flags(self, part, flags):
        """A group such as (?i:…) has its own."""
        if isinstance(part, tuple) and part and part[0] is SUBPATTERN:
            flags = (flags | part[1][1]) & ~part[1][2]
        if isinstance(part, tuple | list | _parser.SubPattern):
            self.flags[id(part)] = flags
            for inner in part:
                self.note_flags(inner, flags)

    def steps(self, text, how="search"):
        """`how` is "match", "fullmatch", or "search" for one that goes on through the whole text."""
        self.text = text
        self.count = 0
        start = 0
        while start <= len(text):
            ends = self.ends(list(self.tree), start)
            end = next((end for end in ends if how != "fullmatch" or end == len(text)), None)
            if how != "search":
                break
            start = max(start + 1, end or 0)
        return self.count

    def leaf(self, node):
        if id(node) not in self.compiled:
            state = _parser.State()
            state.flags = self.flags[id(node)]
            self.compiled[id(node)] = _compiler.compile(_parser.SubPattern(state, [node]), 0)
        return self.compiled[id(node)]

    def ends(self, nodes, at):
        if not nodes:
            yield at
            return
        for end in self.node_ends(nodes[0], at):
            yield from self.ends(nodes[1:], end)

    def node_ends(self, node, at):
        kind, value = node
        if kind is SUBPATTERN:
            yield from self.ends(list(value[3]), at)
        elif kind is BRANCH:
            for branch in value[1]:
                yield from self.ends(list(branch), at)
        elif kind in (ASSERT, ASSERT_NOT):
            start = at if value[0] > 0 else at - value[1].getwidth()[0]
            is_found = start >= 0 and next(self.ends(list(value[1]), start), None) is not None
            if is_found == (kind is ASSERT):
                yield at
        elif kind in (ATOMIC_GROUP, POSSESSIVE_REPEAT):
            ends = self.ends(list(value), at) if kind is ATOMIC_GROUP else self.repeat(*value, at, False)
            if (end := next(ends, None)) is not None:
                yield end
        elif kind in REPEATS:
            yield from self.repeat(*value, at, kind is MIN_REPEAT)
        elif kind is GROUPREF:
            yield at
        elif found := self.leaf(node).match(self.text, at):
            yield found.end()

    def repeat(self, least, most, body, at, is_lazy):
        body = list(body)
        if is_lazy and not least:
            yield at
        stack = [(at, self.ends(body, at))]
        while stack:
            start, ends = stack[-1]
            end = next(ends, None) if len(stack) <= most else None
            self.count += most is MAXREPEAT
            if self.count > 300_000:
                return
            if end is None:
                stack.pop()
                if not is_lazy and len(stack) >= least:
                    yield start
            elif end > start:
                stack.append((end, self.ends(body, end)))
                if is_lazy and len(stack) > least:
                    yield end

    @cache  # noqa: B019
    def pumps(self):
        """For each open-ended repeat: a text that leads up to it, and one that it can go on taking."""
        found = []
        self.sample(self.tree, "", found)
        return list(dict.fromkeys(found))

    def sample(self, nodes, before, found):
        text = ""
        for node in nodes:
            kind, value = node
            if kind in (SUBPATTERN, ATOMIC_GROUP):
                text += self.sample(value[3] if kind is SUBPATTERN else value, before + text, found)
            elif kind is BRANCH:
                text += [self.sample(branch, before + text, found) for branch in value[1]][0]
            elif kind in (ASSERT, ASSERT_NOT):
                self.sample(value[1], before + text, found)
            elif kind in REPEATS:
                turn = self.sample(value[2], before + text, found)
                if value[1] is MAXREPEAT:
                    turns = [turn, *self.characters(value[2][0])[:4]] if len(value[2]) == 1 else [turn]
                    found += [(before + text, each) for each in turns if each]
                text += turn * value[0]
            elif kind not in (AT, GROUPREF):
                text += self.characters(node)[0]
        return text

    def characters(self, node):
        if node[0] in (SUBPATTERN, BRANCH, ATOMIC_GROUP, ASSERT, ASSERT_NOT, *REPEATS):
            return []
        if isinstance(node[1], int) and self.leaf(node).fullmatch(chr(node[1])):
            return [chr(node[1])]
        return [character for character in ALPHABET if self.leaf(node).fullmatch(character)] or [""]
