"""A certificate in a few words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flodr_core.data.wording import percent

VERDICTS = {True: ("Pass", "✓", "pass"), False: ("Fail", "✕", "fail"), None: ("Undecided", "?", "undecided")}
# A contrast that fails can mean two things that a reader must not confuse.
FINDINGS = {
    "nothing-found": "nothing hidden was found",
    "unlocated": "information is hidden, but the test could not confirm where",
}


@dataclass(frozen=True)
class Badge:
    word: str
    icon: str
    tone: str  # a colour of the theme
    detail: str

    def __str__(self) -> str:
        return f"{self.word}, {self.detail}" if self.detail else self.word


def badge(certificate: Mapping[str, Any]) -> Badge:
    details = []
    if certificate["certifies"] == "magnitude-only":
        details.append("magnitude only")
    if (confidence := certificate.get("confidence")) is not None:
        share = percent(confidence)
        details.append(f"confidence {share}" if certificate["passed"] else f"confidence in a pass {share}")
    if certificate.get("finding") in FINDINGS:
        details.append(FINDINGS[certificate["finding"]])
    return Badge(*VERDICTS[certificate["passed"]], " · ".join(details))
