"""Sharing work among the processes that `accelerate launch` or `torchrun` started."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from timespot.models.devices import wanted_device
from timespot.research.datasets import Query

if TYPE_CHECKING:
    from accelerate import Accelerator

Item = TypeVar("Item")
_LONGEST_WAIT = timedelta(hours=12)  # for a process with longer videos. NCCL's own limit is ten minutes.


def is_launched() -> bool:
    """Whether this is one of several processes."""
    return os.environ.get("WORLD_SIZE", "1") != "1" and "RANK" in os.environ


def start_accelerator() -> "Accelerator":
    """It gives each of several processes a GPU. A lone one has `device()`, whatever this says."""
    from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs

    if not is_launched():
        return Accelerator(cpu=True, device_placement=False)
    # A batch may leave a part idle, such as CONE's adapter before its first epoch.
    parallel = DistributedDataParallelKwargs(find_unused_parameters=True)
    group = InitProcessGroupKwargs(backend=None, timeout=_LONGEST_WAIT)
    return Accelerator(cpu=wanted_device() == "cpu", kwargs_handlers=[parallel, group])


@dataclass(frozen=True)
class Processes:
    """By default, this one alone."""

    rank: int = 0
    count: int = 1

    @classmethod
    def of(cls, accelerator: "Accelerator") -> "Processes":
        return cls(accelerator.process_index, accelerator.num_processes)

    @classmethod
    def writing(cls, out: Path) -> "Processes":
        """Those that share the job of writing a file. If they were given different files, each works alone."""
        processes = cls.of(start_accelerator()) if is_launched() else cls()
        return processes if len(set(processes.gathered([out.absolute()]))) == 1 else cls()

    def share(self, queries: Sequence[Query]) -> list[Query]:
        """This process's queries, in their order. Videos are dealt out whole, those with the most queries first."""
        own = dict(Counter(query.video for query in queries).most_common()[self.rank :: self.count])
        return [query for query in queries if query.video in own]

    def gathered(self, items: list[Item]) -> list[Item]:
        """The items of all processes. Each must call this."""
        if self.count == 1:
            return items
        from accelerate.utils import gather_object

        return gather_object(items)
