"""`python docs/write_settings.py` rewrites settings.md from the lessons' own declarations."""

from pathlib import Path

from riskviz import lessons

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """# Lessons and their settings

These names serve `riskviz.show`, `riskviz.figures`, `riskviz export` and [links](links.md).
`python docs/write_settings.py` writes this page.
"""
# The lab declares only the settings that apply, so these are visited in turn.
LAB_CHOICES = (
    {"view": "tune"},
    *({"risk": risk} for risk in ("tilt", "semivariance")),
    {"learner": "huber"},
    {"table": "penguins", "risk": "limit"},
)


def parameters(name):
    if name != "lab":
        return lessons.load(name)[0].parameters
    variants = (lessons.load(name, **LAB_CHOICES[0] | each)[0] for each in LAB_CHOICES)
    return {p.name: p for lesson in variants for p in lesson.parameters}.values()


def page():
    lines = [INTRODUCTION]
    for name in lessons.catalogue():
        lesson, _ = lessons.load(name, view=lessons.load(name)[0].views[-1].name)
        lines += [f"## `{name}`\n", "| `view` | Question |", "|---|---|"]
        lines += [f"| `{view.name}` | {view.question} |" for view in lesson.views]
        header = ["Setting", "Label", "Meaning", "Default", "Valid"]
        if lesson.premises:
            lines.append("\nThe sliders, defaults and ranges follow the table and the learner.")
            header = header[:3]
        rows = [
            [f"`{p.name}`", p.label, p.help, f"`{p.encode(p.default)}`", p.domain.words]
            for p in parameters(name)
        ]
        lines.append("")
        for row in (header, ["---"] * len(header), *rows):
            cells = (cell.replace("|", r"\|") for cell in row[: len(header)])
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
