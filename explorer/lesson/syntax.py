"""A lesson's Markdown: CommonMark, mathematics between dollar signs, and addresses on lines of their own."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin

from capsnet.errors import CapsNetError

DEEPEST = 40  # of quotations, lists, items and emphasis within each other
PASTED = "pasted"  # the markup of a link that is a bare address
_ADDRESS_LINE = re.compile(r"((?:https?://|\?\w+=)[^\s<>]*)[ \t]*$", re.MULTILINE)
# $HOME/$USER, and a price whose next dollar sign is in code.
_PLAIN_DOLLAR = re.compile(r"\$(?:[A-Z_]{3,}[/:]\$|[^$`]*`)")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Keep every link, so that a bad one is named and not left as text. links.py judges them."""
        return True


def parse(text: str) -> list[SyntaxTreeNode]:
    """The blocks of a file."""
    # Past its own limit the parser drops text in silence, so ours comes first.
    markdown = _Markdown("commonmark", {"html": False, "maxNesting": DEEPEST + 2})
    dollarmath_plugin(
        markdown,
        allow_labels=False,
        allow_space=False,  # this and the next keep “$5 and $10” as text
        allow_digits=False,
        allow_blank_lines=False,
        double_inline=True,
    )
    markdown.inline.ruler.before("text", "pasted_address", _pasted_address)
    markdown.inline.ruler.before("math_inline", "plain_dollar", _plain_dollar)
    tokens = markdown.parse(text)
    _refuse_deep_nesting(tokens, 0, 1)
    return SyntaxTreeNode(tokens).children


def _pasted_address(state: StateInline, silent: bool) -> bool:
    found = _ADDRESS_LINE.match(state.src, state.pos, state.posMax)
    if not found or state.linkLevel or state.src[state.src.rfind("\n", 0, state.pos) + 1 : state.pos].strip():
        return False
    if not silent:
        link = state.push("link_open", "a", 1)
        link.attrs, link.markup = {"href": found[1]}, PASTED
        state.push("text", "", 0).content = found[1]
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


def _plain_dollar(state: StateInline, silent: bool) -> bool:
    if not _PLAIN_DOLLAR.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "$"
    state.pos += 1
    return True


def _refuse_deep_nesting(tokens: list[Token], depth: int, line: int) -> None:
    for token in tokens:
        depth += token.nesting
        line = token.map[0] + 1 if token.map and token.block else line
        if depth > DEEPEST:
            raise CapsNetError(f"Line {line} is nested more than {DEEPEST} levels deep.")
        _refuse_deep_nesting(token.children or [], depth + 1, line)
