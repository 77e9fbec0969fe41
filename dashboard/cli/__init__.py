"""The `flodr` command. Each module here is one subcommand, and imports what is slow only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from dashboard.cli import demo, export, fit, info, report, serve
from flodr_core.errors import InputError

COMMANDS = {"demo": demo, "fit": fit, "serve": serve, "info": info, "export": export, "report": report}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


def build_parser() -> Parser:
    parser = Parser(prog="flodr", description="Invertible 2-D maps that show, and test, what they hide.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args = parser.parse_args(argv)
    if args.version:
        from importlib.metadata import version

        print(f"flodr {version('flodr-dashboard')}")
        return 0
    if args.command is None:
        parser.print_help()
        return 0
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # a column's name may not fit the terminal's encoding
    try:
        COMMANDS[args.command].run(args)
        sys.stdout.flush()
    except InputError as error:
        return _fail(args.command, str(error))
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(args.command, f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _fail(args.command, "This machine ran out of memory. Use fewer rows or columns.")
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(command: str, message: str) -> int:
    print(f"flodr {command}: {message}", file=sys.stderr)
    return 1
