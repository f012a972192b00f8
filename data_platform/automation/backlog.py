"""What is still to be built, kept from run to run so that a failure holds back nothing else."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from data_platform.automation.due import Item
from data_platform.automation.plan import Plan

# Enough to find one bad month among 180, and few enough that broken code starts few runs.
MAX_CUTS = 8


class Attempts(NamedTuple):
    failed: int = 0
    next_at: float = 0


@dataclass(frozen=True)
class Ended:
    """How a run went."""

    built: Collection[Item] = ()
    # By table, the months that its failed step blamed.
    blamed: Mapping[str, Collection[str]] = field(default_factory=dict)
    errors: Sequence[str] = ()
    canceled: bool = False


@dataclass
class Backlog:
    owed: dict[Item, Attempts] = field(default_factory=dict)
    # Where ranges are split, in search of a month that fails a run without being named.
    cuts: set[str] = field(default_factory=set)

    def add(self, items: Iterable[Item]) -> None:
        self.owed |= dict.fromkeys(items, Attempts())

    def ready(self, now: float) -> set[Item]:
        return {item for item, attempts in self.owed.items() if attempts.next_at <= now}

    def settle(
        self, run: Collection[Item], ended: Ended, plan: Plan, retry_at: Sequence[float] = ()
    ) -> set[Item]:
        """Takes in a finished run, and returns what is given up. `retry_at` holds the time
        of the next attempt after a first failure, after a second, and so on."""
        self.add(plan.children(ended.built))
        for item in ended.built:
            self.owed.pop(item, None)
        unbuilt = set(run) - set(ended.built)
        given_up = set()
        for item in unbuilt if ended.canceled else self._at_fault(plan.first_of(unbuilt), ended):
            failed = self.owed.pop(item, Attempts()).failed
            if failed < len(retry_at) and not ended.canceled:
                self.owed[item] = Attempts(failed + 1, retry_at[failed])
            else:
                given_up.add(item)
        if all(attempts.failed for attempts in self.owed.values()):
            self.cuts.clear()
        return given_up

    def _at_fault(self, failed: set[Item], ended: Ended) -> set[Item]:
        unexplained = {item for item in failed if item.month and item.table not in ended.blamed}
        named = {i for i in failed if not i.month or i.month in ended.blamed.get(i.table, ())}
        months = sorted({i.month for i in unexplained if not self.owed.get(i, Attempts()).failed})
        if len(months) > 1 and len(self.cuts) < MAX_CUTS:
            self.cuts.add(months[len(months) // 2])
            return named
        # Something must count as failed, or the same run would start again without end.
        return named | unexplained or failed
