"""COLK from the inside: one step, the compression budget, and where the steps lead."""

from riskviz.lessons.kernels import approach, budget, step
from riskviz.lessons.kernels.task import PARAMETERS
from riskviz.lessons.kit import Lesson

PLACE = 3


def _migrate(fields: dict[str, str]) -> dict[str, str]:
    """A stored link with no frame meant the last step, where the view now opens on the first."""
    if fields.get("v") == "1" and fields.get("view", "step") == "step":
        return {"frame": str(step.STEPS - 1)} | fields
    return fields


def lesson() -> Lesson:
    views = step.VIEW, budget.VIEW, approach.VIEW
    return Lesson(
        name="kernels", title="Kernels", parameters=PARAMETERS, views=views, migrate=_migrate
    )
