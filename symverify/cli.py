"""The `symverify` command: its arguments and exit codes. Nothing here imports SymPy."""

import argparse
import io
import math
import os
import sys
from importlib.metadata import version
from pathlib import Path

_EXAMPLES = """\
examples:
  symverify check proofs/              every Claim in these scripts
  symverify check paper.tex notes.md   the formulas in these documents
  symverify check proofs/ --save proofs.json
  symverify replay proofs.json         recheck the proofs with the kernel alone
  symverify report proofs/ -o site     a web site of the results

exit status:
  0  everything is as expected
  1  something is not
  2  bad usage or unreadable input
"""


def seconds(value: str) -> float:
    """argparse names this function when it raises: "invalid seconds value"."""
    if not 0 < float(value) < math.inf:
        raise argparse.ArgumentTypeError(f"{value} is not a positive number of seconds")
    return float(value)


def _parser() -> argparse.ArgumentParser:
    style = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="symverify",
        description="Prove matrix formulas for all sizes, or refute them with a counterexample.",
        epilog=_EXAMPLES,
        formatter_class=style,
    )
    parser.add_argument("--version", action="version", version=f"symverify {version('symverify')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=purpose, description=purpose, epilog=_EXAMPLES, formatter_class=style
        )

    check = command("check", "check the claims in scripts and the formulas in documents")
    report = command("report", "check them, and build a web site of the results")
    for each in (check, report):
        each.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH",
            help="a script (.py, which is run), a document (.tex .md .rst .ipynb .Rnw .Rmd .qmd) "
            "or a folder",
        )  # fmt: skip
        each.add_argument(
            "--strict", action="store_true", help="also fail on a document's undecided formulas"
        )
        each.add_argument(
            "--timeout", type=seconds, metavar="SECONDS", help="for each claim (default: 10)"
        )
    check.add_argument("--json", action="store_true", help="print one JSON list of the results")
    check.add_argument(
        "-v", "--verbose", action="count", default=0,
        help="show each statement, and what was skipped; twice: also each proof",
    )  # fmt: skip
    check.add_argument("--save", type=Path, metavar="FILE", help="write the proofs, for replay")
    report.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the folder of the site"
    )
    replay = command("replay", "recheck saved proofs with the kernel alone")
    replay.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="from check --save")
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Not every console has ⪯, and a log should show each result as it comes.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        from . import commands

        return getattr(commands, options.command)(options)
    except KeyboardInterrupt:
        print("\nsymverify: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(f"{error.filename or 'symverify'}: {error.strerror or error}", file=sys.stderr)
        return 2
