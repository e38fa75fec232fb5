"""LaTeX as MathML, which browsers typeset with no script and no download."""

import html
import re
import unicodedata
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from capsnet.errors import CapsNetError

# All that reaches the page: \href and \style set others.
ATTRIBUTES = frozenset(
    {"accent", "columnalign", "depth", "display", "displaystyle", "fence", "form", "height", "largeop"}
    | {"linethickness", "lspace", "mathcolor", "mathsize", "mathvariant", "maxsize", "minsize"}
    | {"movablelimits", "notation", "rspace", "scriptlevel", "separator", "stretchy", "voffset", "width"}
)
ARGUMENTS = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "mover", "munder"), 2)
DEEPEST = 60
# Chromium ignores mathvariant, so a bold letter has to be Unicode's own.
ALPHABETS = {
    "bold": "BOLD",
    "bold-italic": "BOLD ITALIC",
    "double-struck": "DOUBLE-STRUCK",
    "fraktur": "FRAKTUR",
    "monospace": "MONOSPACE",
    "sans-serif": "SANS-SERIF",
    "script": "SCRIPT",
}


class NotMathematics(Exception):
    """The reason why a text between dollar signs cannot be typeset."""


def typeset(latex: str, *, display: bool) -> dict[str, Any]:
    """A tree of {"tag", "attributes", "children"}."""
    latex = re.sub(r"(\\(?:begin|end))\{aligned\}", r"\1{align*}", latex)  # the converter knows only this one
    try:
        return _plain_data(convert_to_element(latex, display="block" if display else "inline"), 0)
    except RecursionError:
        raise CapsNetError("It has a formula that is nested too deeply.") from None
    except NotMathematics:
        raise
    except Exception as error:  # the converter's errors share no base, and only their names say anything
        words = re.findall("[A-Z][a-z]+", type(error).__name__.removesuffix("Error"))
        is_named = type(error).__module__.startswith("latex2mathml")
        raise NotMathematics(" ".join(words).lower() if is_named else "it is incomplete") from None


def _plain_data(element: Element, depth: int) -> dict[str, Any]:
    text = html.unescape(element.text or "")
    if depth > DEEPEST:
        raise RecursionError
    if element.tag == "mi" and re.match(r"\\[A-Za-z]", text):
        raise NotMathematics(f"{text} is not a known command")
    if len(element) < ARGUMENTS.get(element.tag, 0):
        raise NotMathematics("an argument is missing")
    attributes = {name: value for name, value in element.attrib.items() if name in ATTRIBUTES}
    if alphabet := ALPHABETS.get(attributes.get("mathvariant", "")):
        text = "".join(_in_alphabet(letter, alphabet) for letter in text)
    if element.tag == "mi" and not attributes and re.fullmatch("[a-z]{2,}", text):  # or it reads “expb”
        return {"tag": "mo", "attributes": {"lspace": "0", "rspace": "0.17em"}, "children": [text]}
    children = [text] if text else [_plain_data(child, depth + 1) for child in element]
    return {"tag": element.tag, "attributes": attributes, "children": children}


def _in_alphabet(letter: str, alphabet: str) -> str:
    name = re.sub("^(LATIN|GREEK) |LETTER ", "", unicodedata.name(letter, ""))
    try:
        return unicodedata.lookup(f"MATHEMATICAL {alphabet} {name}")
    except KeyError:
        return letter
