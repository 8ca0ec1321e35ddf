"""What a run has to tell its user besides its results."""

from dataclasses import dataclass, field, replace
from typing import Literal

Topic = Literal["general", "excluded", "subjects", "alone"]
"""`excluded` marks samples that took no part, `subjects` the field that groups the samples, and `alone`
what holds only for a cohort that is analysed alone, in its own unit."""


@dataclass(frozen=True)
class Remark:
    text: str
    warns: bool
    """A warning bears on whether to trust the result. A note records what was done."""
    topic: Topic = "general"


@dataclass
class Remarks:
    items: list[Remark] = field(default_factory=list)

    def note(self, text: str, topic: Topic = "general") -> None:
        self.items.append(Remark(text, False, topic))

    def warn(self, text: str, topic: Topic = "general") -> None:
        self.items.append(Remark(text, True, topic))

    @property
    def notes(self) -> list[str]:
        return [remark.text for remark in self.items if not remark.warns]

    @property
    def warnings(self) -> list[str]:
        return [remark.text for remark in self.items if remark.warns]

    def about(self, topic: Topic) -> list[str]:
        return [remark.text for remark in self.items if remark.topic == topic]

    def of(self, cohort: str) -> "Remarks":
        """As they are told of one cohort among several."""
        kept = (remark for remark in self.items if remark.warns or remark.topic != "alone")
        return Remarks([replace(remark, text=f"{cohort}: {remark.text}") for remark in kept])

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks(self.items + other.items)
