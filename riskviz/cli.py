"""The `riskviz` command. Each action imports what it needs, so that the others start quickly."""

import argparse
import io
import ipaddress
import sys
from pathlib import Path
from urllib.parse import urlsplit


def main(arguments: list[str] | None = None) -> None:
    # A console may lack a letter of a file's name, as Windows-1252 lacks the Ł of Łódź.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    # An export's settings may stand among its options, where argparse would not look for them.
    options, rest = parser.parse_known_args(arguments)
    if options.action is _export and not any(word.startswith("-") for word in rest):
        options.settings += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        options.action(options)
    except (ValueError, OSError) as problem:
        parser.exit(2, f"riskviz: {problem}\n")
    except KeyboardInterrupt:
        parser.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="riskviz", description="Serve the riskviz dashboard.")
    parser.set_defaults(action=_serve)
    parser.add_argument("--port", type=int, help="default: 8866, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--host",
        type=ipaddress.ip_address,
        default="127.0.0.1",
        help="the IP address to listen on; beyond loopback, visitors need the printed token",
    )
    parser.add_argument("--base-url", default="/", help="a URL prefix, for use behind a proxy")
    commands = parser.add_subparsers()

    compiling = commands.add_parser("compile", help="compile now, and not at the first start")
    compiling.set_defaults(action=_compile)

    notebooks = commands.add_parser("notebooks", help="copy the course's notebooks to a folder")
    notebooks.set_defaults(action=_copy_notebooks)
    notebooks.add_argument("folder", nargs="?", type=Path, default="riskviz-notebooks")

    export = commands.add_parser("export", help="write pages that need no server")
    export.set_defaults(action=_export)
    export.add_argument("lesson", help="a lesson, for one HTML file; or 'course', for a site")
    export.add_argument("settings", nargs="*", metavar="NAME=VALUE", help="as in a link")
    export.add_argument("--slider", help="the setting to precompute; default: each view's own")
    export.add_argument("--live", help="a dashboard's or a Binder's address, to link figures to")
    export.add_argument(
        "-o", "--output", type=Path, help="default: riskviz-LESSON.html, or riskviz-course"
    )
    return parser


def _serve(options: argparse.Namespace) -> None:
    if options.port is not None and not 0 < options.port < 65536:
        raise ValueError(f"--port must be from 1 to 65535, not {options.port}.")
    from riskviz.server.app import serve

    prefix = f"/{options.base_url.strip('/')}/".replace("//", "/")
    serve(str(options.host), options.port, prefix, not options.no_browser)


def _compile(options: argparse.Namespace) -> None:
    from riskviz.server.warm import compile_once

    compile_once()


def _copy_notebooks(options: argparse.Namespace) -> None:
    from riskviz.course.notebooks import copy_notebooks

    for path, written in copy_notebooks(options.folder).items():
        print(f"Wrote {path}" if written else f"Kept {path}, which was there already")
    print(f"Open them with: jupyter lab {options.folder}")


def _export(options: argparse.Namespace) -> None:
    from riskviz.export.pages import handout, write_course

    live = options.live and _live_address(options.live)
    given = {name: text for name, _, text in (pair.partition("=") for pair in options.settings)}
    if options.lesson == "course":
        if given or options.slider:
            raise ValueError("Settings and --slider are for one lesson, not for the course.")
        output = options.output or Path("riskviz-course")
        write_course(output, live)
    else:
        output = options.output or Path(f"riskviz-{options.lesson}.html")
        output.write_text(handout(options.lesson, given, options.slider, live), encoding="utf-8")
    print(f"Wrote {output}")


def _live_address(given: str) -> str:
    """Without its query, which may hold an access token that must not be published."""
    address = urlsplit(given)
    if address.scheme not in ("http", "https") or not address.netloc:
        raise ValueError(f"--live must start with http:// or https://, not {given!r}.")
    on_binder = "/v2/" in address.path
    return address._replace(query="urlpath=riskviz/" if on_binder else "", fragment="").geturl()
