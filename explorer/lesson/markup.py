"""A lesson's Markdown as plain data, from which the page builds its elements. No HTML is ever passed on."""

from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from capsnet.errors import CapsNetError
from explorer.lesson.links import scene_of
from explorer.lesson.mathematics import NotMathematics, typeset
from explorer.lesson.pictures import Pictures
from explorer.lesson.syntax import PASTED

# Text, or {"tag", "children"}. A link also has "href", or "scene" if it leads to one; a picture has
# "picture", its key, and "alt"; a list that does not begin at 1, and mathematics, have "attributes".
Node = str | dict[str, Any]

WORDS = ("text", "code_inline", "math_inline", "math_inline_double")


def plain(node: SyntaxTreeNode) -> str:
    return "".join(part.content for part in node.walk() if part.type in WORDS).strip()


def scenes_within(text: Sequence[Node]) -> Iterator[str]:
    for node in text:
        if isinstance(node, dict):
            if "scene" in node:
                yield node["scene"]
            yield from scenes_within(node["children"])


def scenes_under_lists(blocks: Sequence[SyntaxTreeNode]) -> Iterator[str]:
    """With no blank line before it, a link on its own line belongs to the list or quotation above."""
    for block in blocks:
        for paragraph in (node for node in block.walk() if node.type == "paragraph"):
            scenes = map(_scene_alone, _lines(paragraph)[1:])
            yield from (scene for scene in scenes if scene is not None)


class Converter:
    def __init__(self, pictures: Pictures) -> None:
        self._pictures = pictures
        self.doubts: list[str] = []  # about text that may have been meant as mathematics

    def separate(self, blocks: Sequence[SyntaxTreeNode]) -> tuple[list[str], list[Node]]:
        """The scenes of the links that stand alone on a line, and all the other text."""
        scenes: list[str] = []
        text: list[Node] = []
        for block in blocks:
            if block.type != "paragraph":
                text.append(self.convert(block))
                continue
            kept: list[Node] = []
            figures: list[Node] = []
            for line in _lines(block):
                if (scene := _scene_alone(line)) is not None:
                    scenes.append(scene)
                elif {node.type for node in line if node.content != " "} == {"image"}:
                    figures.append({"tag": "figure", "children": [*map(self.convert, line)]})
                else:
                    kept += [*map(self.convert, line), " "]
            text += [{"tag": "p", "children": kept[:-1]}, *figures] if kept else figures
        return scenes, text

    def convert(self, node: SyntaxTreeNode) -> Node:
        match node.type:
            case "text":
                return node.content
            case "softbreak" | "hardbreak" | "hr":
                return " "
            case "math_inline" | "math_inline_double" | "math_block":
                return self._formula(node.content, node.markup)
            case "fence" if node.info.strip() == "math":
                return self._formula(node.content, "$$")
            case "code_inline":
                return {"tag": "code", "children": [node.content]}
            case "code_block" | "fence":
                return {"tag": "pre", "children": [{"tag": "code", "children": [node.content]}]}
            case "image":
                key = self._pictures.add(str(node.attrs["src"]))
                return {"tag": "img", "children": [], "picture": key, "alt": plain(node)}
        children = [self.convert(child) for child in node.children]
        match node.type:
            case "ordered_list" if node.attrs:
                return {"tag": "ol", "children": children, "attributes": {"start": node.attrs["start"]}}
            case "paragraph" | "em" | "strong" | "bullet_list" | "ordered_list" | "list_item" | "blockquote":
                return {"tag": node.tag, "children": children}
            case "inline":
                return {"tag": "span", "children": children}
            case "link":
                href = str(node.attrs["href"])
                if (scene := scene_of(href, alone=False)) is None:
                    return {"tag": "a", "children": children, "href": href}
                label = ["Scene"] if node.markup == PASTED else children
                return {"tag": "a", "children": label, "scene": scene}
        raise CapsNetError(f"It has a kind of Markdown that a lesson cannot show here: {node.type}.")

    def _formula(self, latex: str, dollars: str) -> Node:
        """What cannot be typeset may be no formula at all, so it is no reason to refuse the lesson."""
        try:
            return typeset(latex, display=dollars == "$$")
        except NotMathematics as reason:
            self.doubts.append(f"“{latex.strip()[:60]}” is shown as text, not as mathematics: {reason}.")
            return f"{dollars}{latex}{dollars}"


def _scene_alone(line: list[SyntaxTreeNode]) -> str | None:
    is_link = [node.type for node in line] == ["link"]
    return scene_of(str(line[0].attrs["href"]), alone=True) if is_link else None


def _lines(paragraph: SyntaxTreeNode) -> list[list[SyntaxTreeNode]]:
    lines: list[list[SyntaxTreeNode]] = [[]]
    for node in paragraph.children[0].children:
        if node.type in ("softbreak", "hardbreak"):
            lines.append([])
        else:
            lines[-1].append(node)
    return lines
