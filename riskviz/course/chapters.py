"""A lesson's notebook as HTML sections, each with the settings of its figure."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import mistune
import pygments
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from riskviz.course import notebooks, typeset
from riskviz.lessons.kit import Lesson


@dataclass(frozen=True)
class Section:
    title: str
    html: str  # its heading included
    figure: dict[str, Any] | None = None  # changes from the defaults; None keeps the last figure


class _Prose(mistune.HTMLRenderer):
    def __init__(self, known: typeset.Symbols) -> None:
        super().__init__()
        self.known = known
        self.defined: set[str] = set()

    def text(self, text: str) -> str:
        return typeset.with_terms(text, self.defined)

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return super().heading(text, level + 1)  # the page has its own h1

    def inline_math(self, text: str) -> str:
        return typeset.mathml(text, self.known, self.defined)

    def block_math(self, text: str) -> str:
        formula = typeset.mathml(text, self.known, self.defined, "block")
        return f'<div class="rv-formula">{formula}</div>'

    def block_code(self, code: str, info: str | None = None) -> str:
        coloured = pygments.highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))
        return f'<pre class="rv-code" tabindex="0">{coloured}</pre>'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if other := re.fullmatch(r"\d\d-(\w+)\.ipynb", url):
            return f'<a href="?lesson={other[1]}&amp;chapter=1" data-lesson="{other[1]}">{text}</a>'
        # The manual's files are only in a checkout.
        return super().link(text, url, title) if url.startswith("https://") else text


def chapter(lesson: Lesson) -> tuple[Section, ...]:
    """The lesson's text, split at its `## ` headings. Without a notebook there is none."""
    known = typeset.symbols(lesson)
    return _sections(lesson.name, known) if lesson.name in notebooks.paths() else ()


@cache
def _sections(name: str, known: typeset.Symbols) -> tuple[Section, ...]:
    prose = _Prose(known)
    markdown = mistune.create_markdown(renderer=prose, plugins=["math", "table"])
    sections: list[Section] = []

    def extend(more: str) -> None:
        sections[-1] = replace(sections[-1], html=sections[-1].html + more)

    for cell in notebooks.read(notebooks.paths()[name])["cells"]:
        text = notebooks.source(cell)
        if cell["cell_type"] == "markdown":
            for part in filter(str.strip, re.split(r"^(?=## )", text, flags=re.MULTILINE)):
                if heading := re.match(r"##? (.*)", part):
                    sections.append(Section(heading[1], ""))
                    prose.defined.clear()
                extend(str(markdown(_one_line_maths(part))))
        elif notebooks.tagged(cell, "solution"):
            code = prose.block_code(notebooks.solution(cell))
            extend(f'<details class="rv-solution"><summary>Solution</summary>{code}</details>')
        elif notebooks.tagged(cell, "listing"):
            extend(prose.block_code(_listing(text)))
        elif (figure := _figure(text)) is not None:
            sections[-1] = replace(sections[-1], figure=figure)
        else:
            extend(prose.block_code(text))
    return tuple(sections)


def _one_line_maths(text: str) -> str:
    """Jupyter lets a formula run over lines, where Markdown would see lists and breaks."""
    return re.sub(r"\$\$[^$]+\$\$|\$[^$]+\$", lambda maths: maths[0].replace("\n", " "), text)


def _figure(code: str) -> dict[str, Any] | None:
    """The settings of a cell that ends in `riskviz.show(...)`, if they are all written out."""
    match ast.parse(code).body[-1:]:
        case [ast.Expr(ast.Call(function, _, given))] if ast.unparse(function) == "riskviz.show":
            with suppress(ValueError):
                return {str(each.arg): ast.literal_eval(each.value) for each in given}
    return None


def _listing(code: str) -> str:
    """The source that a cell displays, so that the page lists the very functions that run."""
    *setup, last = map(ast.unparse, ast.parse(code).body)
    names: dict[str, Any] = {}
    exec("\n".join(setup), names)
    return eval(last, names).data
