"""Equations as MathML and prose as HTML, with each symbol and term carrying its definition."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from unicodedata import normalize
from xml.etree.ElementTree import Element, SubElement, tostring

from latex2mathml.converter import convert_to_element

from riskviz.lessons import glossary
from riskviz.lessons.kit import Lesson

# A symbol, its definition, and the name of its setting if it has one.
Symbols = frozenset[tuple[str, str, str]]

_UNSPACED, _CLOSING = set("/·‖|*"), set(")]}‖|")
_TERMS = {term.lower(): definition for term, definition in glossary.TERMS.items()}
_LONGEST_FIRST = "|".join(map(re.escape, sorted(_TERMS, key=len, reverse=True)))
_TERM = re.compile(rf"(?<![\w@-])({_LONGEST_FIRST})s?(?![\w@-])", re.IGNORECASE)


def equations(lesson: Lesson, settings: Mapping[str, Any]) -> list[str]:
    """The view's equations, a line each."""
    view = lesson.view(dict(settings))
    lines = view.equations(dict(settings)) if callable(view.equations) else view.equations
    return list(_lines(tuple(lines), symbols(lesson, *view.more, *view.controls)))


def symbols(lesson: Lesson, *preferred: str) -> Symbols:
    """What each symbol means in a lesson. Where settings share a letter, the preferred win."""
    general = glossary.SYMBOLS | glossary.LESSON_SYMBOLS.get(lesson.name, {})
    meanings = {symbol: (definition, "") for symbol, definition in general.items()}
    for name in (*reversed(lesson.declared), *preferred):
        setting = lesson.declared[name]
        letter, _, role = setting.label.partition(" ")
        if len(letter) == 1:
            meanings[letter] = f"{letter}, the {role}. {setting.help}", name
    return frozenset((symbol, *meaning) for symbol, meaning in meanings.items())


@lru_cache(maxsize=256)
def _lines(lines: tuple[str, ...], known: Symbols) -> tuple[str, ...]:
    seen: set[str] = set()
    return tuple(mathml(line, known, seen) for line in lines)


def mathml(latex: str, known: Symbols, seen: set[str], display: str = "inline") -> str:
    """Only a symbol that is not in `seen` is a stop for the Tab key. It is then added there."""
    root = convert_to_element(latex, display=display)
    for element in root.iter():
        element.text = html.unescape(element.text or "")
    for element in list(root.iter()):
        _set_as_tex_does(element)
    meanings = {normalize("NFKC", symbol): meaning for symbol, *meaning in known}

    def define(element: Element) -> None:
        symbol = normalize("NFKC", "".join(element.itertext())).strip()
        definition, setting = meanings.get(symbol) or (_TERMS.get(symbol.lower()), "")
        if definition is None or len(element) == 1:  # a root sign is not the letter under it
            for child in element:
                define(child)
            return
        element.set("data-definition", definition)
        if setting:
            element.set("data-setting", setting)
        if symbol not in seen:
            element.set("tabindex", "0")
        seen.add(symbol)

    define(root)
    return tostring(root, encoding="unicode", short_empty_elements=False)


def _set_as_tex_does(element: Element) -> None:
    """Mend what a browser would set badly in the converter's MathML."""
    if element.tag == "msup" and element[1].text in ("′", "*"):  # These are raised already.
        element.tag = "mrow"
    if element.tag == "msqrt":  # or the root sign hangs below a short letter
        SubElement(element[0], "mspace", height="0.8em")
    if element.text in ("log", "exp"):
        element.attrib |= {"lspace": "0.17em", "rspace": "0.1em"}
        element.tag = "mo"
    if "minsize" in element.attrib:  # A larger bracket sinks if it has a subscript.
        element.attrib = {"stretchy": "false"}
    after_operand = False
    for child in element:
        is_sign = child.text == "−" and not after_operand
        if child.tag == "mo" and (is_sign or child.text in _UNSPACED):
            child.attrib |= {"lspace": "0", "rspace": "0"}
        if child.tag != "mspace":
            after_operand = child.tag != "mo" or child.text in _CLOSING


def with_terms(text: str, seen: set[str] | None = None) -> str:
    """Plain text as HTML. A term is defined where it first stands, unless it is in `seen`.

    >>> with_terms("a < b")
    'a &lt; b'
    """
    met = set() if seen is None else seen

    def define(match: re.Match[str]) -> str:
        term = match[1].lower()
        if term in met or term not in _TERMS:
            return match[0]
        met.add(term)
        return f'<span data-definition="{html.escape(_TERMS[term])}" tabindex="0">{match[0]}</span>'

    return _TERM.sub(define, html.escape(text, quote=False))
