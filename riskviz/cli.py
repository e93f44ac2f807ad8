"""The `riskviz` command."""

import argparse
import io
import ipaddress
import sys
from pathlib import Path


def main(arguments: list[str] | None = None) -> None:
    # A console may lack a letter of a file's name, as Windows-1252 lacks the Ł of Łódź.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        if options.command == "export":
            _export(options)
        elif options.command == "compile":
            from riskviz.server.warm import compile_once

            compile_once()
        else:
            _serve(options)
    except (ValueError, OSError) as problem:
        parser.exit(2, f"riskviz: {problem}\n")
    except KeyboardInterrupt:
        parser.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="riskviz", description="Serve the riskviz dashboard.")
    parser.add_argument("--port", type=int, help="default: 8866, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--host",
        type=ipaddress.ip_address,
        default="127.0.0.1",
        help="the IP address to listen on; beyond loopback, visitors need the printed token",
    )
    parser.add_argument("--base-url", default="/", help="a URL prefix, for use behind a proxy")
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("compile", help="compile the learners now, and not at the first start")
    export = commands.add_parser(
        "export", help="write a lesson as one HTML file that works offline"
    )
    export.add_argument("lesson")
    export.add_argument("settings", nargs="*", metavar="NAME=VALUE", help="as in a link")
    export.add_argument("--slider", help="the parameter to precompute; default: each view's first")
    export.add_argument("-o", "--output", type=Path, help="default: riskviz-LESSON.html")
    return parser


def _serve(options: argparse.Namespace) -> None:
    if options.port is not None and not 0 < options.port < 65536:
        raise ValueError(f"--port must be from 1 to 65535, not {options.port}.")
    from riskviz.server.app import serve

    prefix = f"/{options.base_url.strip('/')}/".replace("//", "/")
    serve(str(options.host), options.port, prefix, not options.no_browser)


def _export(options: argparse.Namespace) -> None:
    from riskviz.ui.handout import handout

    given = {name: text for name, _, text in (pair.partition("=") for pair in options.settings)}
    page = handout(options.lesson, given, options.slider)
    output = options.output or Path(f"riskviz-{options.lesson}.html")
    output.write_text(page, encoding="utf-8")
    print(f"Wrote {output}")
