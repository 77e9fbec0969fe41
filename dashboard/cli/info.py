"""Print what a project holds, and its badges."""

import argparse
import json
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flodr_core.data.wording import aligned_lines, listed, percent, verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT", help="a folder made by flodr fit")
    parser.add_argument(
        "--json", action="store_true", help="everything, with whole certificates, for scripts"
    )
    parser.add_argument("--verify", action="store_true", help="check the largest files' checksums too")


def run(args: argparse.Namespace) -> None:
    from flodr_core.data.project import Project

    project = Project.open(args.project)
    if args.verify:
        project.verify()
    info = project.info()
    if args.json:
        print(json.dumps(info, indent=1))
        return
    source = f" from {listed([info['source']['name']])}" if "name" in info["source"] else ""
    lines = [
        ("Project", listed([project.name])),
        ("Fitted", f"{info['created'][:16].replace('T', ' ')} UTC{source} (fit {project.fit_id})"),
        ("Rows", f"{project.n_rows:,}"),
        ("Features", f"{project.n_features:,}: {listed(project.features)}"),
        ("Metadata", listed(info["metadata"], 20) or "none"),
        ("Groups", info["group"]),
        ("Layout", info["given_layout"] and "given"),
        ("Predicted", listed(info["predictions"])),
        ("Spread in", project.spread_units),
        *(("Note", note) for note in info["notes"]),
    ]
    print(f"{aligned_lines(lines)}\n\n{badges(info['certificates'])}")


def badges(certificates: Mapping[str, Any]) -> str:
    titled = {"Spread": certificates["spread"], "Atypicality": certificates["atypicality"]}
    titled |= {
        f"Hidden contrast: {listed([label])}": c for label, c in certificates["hidden_contrast"].items()
    }
    lines = []
    for title, certificate in titled.items():
        details = (
            [] if certificate["confidence"] is None else [f"confidence {percent(certificate['confidence'])}"]
        )
        if certificate["certifies"] == "magnitude-only":
            details.insert(0, "magnitude only")
        lines.append(
            f"{verdict(certificate).title():<10} {title}" + (f" ({', '.join(details)})" if details else "")
        )
        lines += [" " * 11 + line for line in textwrap.wrap(certificate["reason"], 88)]
    return "\n".join(lines)
