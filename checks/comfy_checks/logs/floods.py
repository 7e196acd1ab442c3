"""Counting a flood of one kind of line instead of reading each, as for a LoRA's thousands of unused keys."""

from __future__ import annotations

from dataclasses import dataclass

from .lines import Line
from .ranking import Event
from .rules import Rule

# So many lines of one kind are read. No list of a finding is longer.
FLOOD_READ = 25
MAX_KINDS = 1000
# These marks only describe their own line. Any other moves the log on, and so ends every flood.
PASSING_MARKS = ("complaint", "caught")


@dataclass(slots=True)
class Flood:
    read: int = 0
    # The event that further lines add to, if they are counted.
    event: Event | None = None


class Floods:
    """The kinds of line that were read since the last mark or frame.

    Lines are of one kind if they differ only in numbers, which gives them one shape. They also are if
    they hold the words of the same messages, and those messages were found in the ones that were read.
    """

    def __init__(self) -> None:
        self._kinds: dict[str | tuple[Rule, ...], Flood] = {}

    def end(self) -> None:
        self._kinds.clear()

    def skips(self, shape: str, rules: tuple[Rule, ...]) -> bool:
        """Count the line if it belongs to a flood, and say whether it does."""
        flood = self._kinds.get(rules)
        if flood is None or flood.read < FLOOD_READ:
            flood = self._kinds.get(shape)
            if flood is None or flood.read < FLOOD_READ:
                return False
        if flood.event:
            flood.event.count += 1
        return True

    def add(self, shape: str, rules: tuple[Rule, ...], line: Line, event: Event | None) -> None:
        """Note a line that was read, and the event that it gave."""
        moves_on = bool(line.marks.keys() - PASSING_MARKS)
        if line.frame or len(self._kinds) > MAX_KINDS or (moves_on and shape not in self._kinds):
            self.end()
        if line.frame:
            return
        found = {match.signature for match in line.matches} if event and not moves_on else None
        whole = found and all(rule.owner in found for rule in rules)
        flood = self._kinds.setdefault(rules if whole else shape, Flood())
        flood.read += 1
        # A stage stops only once, however often it prints its error.
        flood.event = event if event and event.outcome != "stopped" else None
