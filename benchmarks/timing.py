"""Times whole processes, in turns, so that a noisy machine slows every side alike."""

import os
import statistics
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
WORK = CHECKOUT / ".bench"
LAST_OUTPUT = WORK / "last.log"
SCRIPTS = Path(sysconfig.get_path("scripts"))
_QUIET = {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
    "NO_GCE_CHECK": "true",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
}
# A process starts with its parent's peak memory, so the parent has to be a small one.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
to_log = [(os.POSIX_SPAWN_DUP2, 2, 1)]
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=to_log)
_, status, usage = os.wait4(pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def environment_with(variables: Mapping[str, object]) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("DATA_PLATFORM_", "DAGSTER_", "PYTHONDONTWRITE"))
    }
    return inherited | _QUIET | {name: str(value) for name, value in variables.items()}


def timed(*command: object, cwd: Path = WORK, failure: str = "", **variables: object) -> Cost:
    """With `failure`, the command must fail and say that."""
    os.sync()  # The previous side's unwritten pages are not this side's cost.
    with LAST_OUTPUT.open("wb") as output:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)],
            cwd=cwd,
            env=environment_with(variables),
            stdout=subprocess.PIPE,
            stderr=output,
        )
    if bool(done.returncode) != bool(failure) or failure not in LAST_OUTPUT.read_text():
        raise SystemExit(f"{command} did not end as expected:\n{LAST_OUTPUT.read_text()[-3000:]}")
    return Cost(*map(float, done.stdout.split()))


def in_turns(
    sides: Mapping[str, Callable[[], Cost]], runs: int, warm_up: bool = True
) -> dict[str, Cost]:
    """Each side's median. An unmeasured first round fills the bytecode and parse caches."""
    rounds = [{name: side() for name, side in sides.items()} for _ in range(runs + warm_up)]
    return {
        name: Cost(
            statistics.median(one[name].seconds for one in rounds[warm_up:]),
            statistics.median(one[name].megabytes for one in rounds[warm_up:]),
        )
        for name in sides
    }


def heading(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n{'|---' * len(names)}|", flush=True)


def report(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def report_ratio(work: str, ours: Cost, name: str, other: Cost, target: float | None) -> None:
    ratio = ours.seconds / other.seconds
    verdict = f"{target} {'met' if ratio <= target else 'MISSED'}" if target else ""
    report(work, ours, f"{name}: {other}", f"{ratio:.2f}", verdict)
