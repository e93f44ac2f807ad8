"""The side panel: an ipywidgets control for each parameter on show."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from riskviz.lessons.kit import Choice, Number, Parameter, Settings, Subset
from riskviz.ui.session import Session

OWN_SETTINGS = "your own settings"


class Controls(widgets.Box):
    """Shows a session's settings, and hands each edit to `act` as a function of the session."""

    def __init__(self, act: Callable[[Callable[[Session], None]], None]) -> None:
        super().__init__()
        self.add_class("rv-controls")
        self.by_name: dict[str, Any] = {}
        self._act = act
        self._built_for: tuple[Any, ...] = (None, None)
        self._owned: list[widgets.Widget] = []
        self._following = False
        self._presets: Any = None
        # Every widget opens a channel to the browser, so layouts and styles are shared.
        self._layout = widgets.Layout()
        self._styles: dict[type, Any] = {}

    def follow(self, session: Session) -> None:
        self._following = True
        try:
            if self._built_for[0] is not session or self._built_for[1] is not session.view:
                self._build(session)
            for name, control in self.by_name.items():
                parameter, value = session.lesson.declared[name], session.settings[name]
                if control.value == value:
                    continue
                if isinstance(control, widgets.SelectionSlider):
                    control.options = _stops(parameter, value)
                control.value = value
            if self._presets:
                matching = (n for n, all_ in session.presets.items() if all_ == session.settings)
                self._presets.value = next(matching, "")
        finally:
            self._following = False

    def _build(self, session: Session) -> None:
        stale, self._owned, self.by_name, self._presets = self._owned, [], {}, None
        view, declared = session.view, session.lesson.declared
        main, more, seed = list(view.controls), list(view.more), ["seed"] * ("seed" in declared)
        if session.only is not None:
            main, more = [name for name in (*main, *more) if name in session.only], []
            seed = [name for name in seed if name in session.only]

        def made(names: list[str]) -> list[Any]:
            return [self._control(declared[name], session.settings) for name in names]

        top = []
        if view.presets and session.only is None:
            options = [(OWN_SETTINGS, ""), *((name, name) for name in session.presets)]
            tooltip = "Named settings worth seeing."
            self._presets = self._new(
                widgets.Dropdown, options=options, description="preset", tooltip=tooltip
            )
            self._on_edit(self._presets, lambda s, name: s.apply_preset(name) if name else None)
            top.append(self._presets)
        reset = self._new(widgets.Button, description="Reset", tooltip="Back to the defaults.")
        reset.on_click(lambda _: self._act(Session.reset))
        footer = self._new(widgets.Box, children=[*made(seed), reset]).add_class("rv-footer")
        self.children = [*top, *made(main), *self._folded(made(more)), footer]
        self._built_for = session, view
        for widget in stale:
            widget.close()

    def _folded(self, controls: list[Any]) -> list[Any]:
        if not controls:
            return []
        toggle = self._new(widgets.ToggleButton, description="More settings").add_class("rv-fold")
        return [toggle, self._new(widgets.Box, children=controls).add_class("rv-more")]

    def _control(self, parameter: Parameter, settings: Settings) -> Any:
        name, value = parameter.name, settings[parameter.name]
        kind: Any
        extra: dict[str, Any]
        if name == "seed":
            kind, extra = widgets.IntText, {}
        elif isinstance(parameter, Choice):
            kind = widgets.Dropdown
            extra = {"options": [(label, key) for key, label in parameter.options.items()]}
        elif isinstance(parameter, Subset):
            kind, extra = widgets.SelectMultiple, {"options": parameter.options, "rows": 6}
        else:
            # Its stops are exact. FloatLogSlider rounds a preset's value, and has no 0.
            kind, extra = widgets.SelectionSlider, {"options": _stops(parameter, value)}
        control = self._new(
            kind, value=value, description=parameter.label, tooltip=parameter.help, **extra
        )
        self._on_edit(control, lambda session, new: session.change({name: new}))
        self.by_name[name] = control
        return control

    def _on_edit(self, control: Any, apply: Callable[[Session, Any], None]) -> None:
        def edited(change: Any) -> None:
            if not self._following:
                self._act(lambda session: apply(session, change.new))

        control.observe(edited, "value")

    def _new(self, kind: Any, **traits: Any) -> Any:
        if kind in self._styles:
            traits["style"] = self._styles[kind]
        widget = kind(layout=self._layout, **traits)
        if hasattr(widget, "style"):
            self._styles[kind] = widget.style
        self._owned.append(widget)
        return widget


def _stops(parameter: Parameter, value: float) -> list[tuple[str, float]]:
    assert isinstance(parameter, Number)
    return [(parameter.describe(stop), stop) for stop in parameter.stops(value)]
