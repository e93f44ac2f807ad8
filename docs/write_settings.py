"""`python docs/write_settings.py` rewrites settings.md from the lessons' own declarations."""

from pathlib import Path

from riskviz import lessons

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """# Lessons and their settings

These names serve `riskviz.show`, `riskviz.figures`, `riskviz export` and [links](links.md).
`python docs/write_settings.py` writes this page.
"""


def page():
    lines = [INTRODUCTION]
    for name in lessons.catalogue():
        lesson, _ = lessons.load(name)
        lines += [f"## `{name}`\n", "| `view` | Question |", "|---|---|"]
        lines += [f"| `{view.name}` | {view.question} |" for view in lesson.views]
        header = ["Setting", "Label", "Meaning", "Default", "Valid"]
        if lesson.shaping:
            lines.append("\nThe sliders, defaults and ranges follow the table and the learner.")
            header = header[:3]
        rows = [
            [f"`{p.name}`", p.label, p.help, f"`{p.encode(p.default)}`", p.domain]
            for p in lesson.parameters
        ]
        lines.append("")
        for row in (header, ["---"] * len(header), *rows):
            cells = (cell.replace("|", r"\|") for cell in row[: len(header)])
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
