"""The training loop and its checkpoints. Draws are seeded by epoch, so a resumed run equals an unbroken one."""

import hashlib
import json
import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass
from itertools import islice

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch.utils.tensorboard import SummaryWriter

from timespot.core.errors import TimespotError, check_version
from timespot.core.files import write_bytes
from timespot.core.model_folder import read_config
from timespot.core.progress import Progress, silent
from timespot.models.devices import device, falling_back
from timespot.research.methods.trainable import Batch, Trainable, half_precision
from timespot.research.training.processes import Processes, is_launched, start_accelerator
from timespot.research.training.start import Job, build
from timespot.research.training.validation import Validation

log = logging.getLogger(__name__)

_AHEAD = 3  # batches that are drawn while the model works
CHECKPOINT = "checkpoint.safetensors"
"""All that an interrupted run needs to go on exactly where it stood."""
FORMAT_VERSION = 1


@dataclass
class State:
    run: str
    """A digest of the recipe, the seed and the data."""
    epoch: int = 0
    """Epochs finished."""
    best: float | None = None
    stale: int = 0
    """Validations since the best."""


def fit(job: Job, progress: Progress) -> None:
    """If a lone process's GPU fails, the CPU resumes the run."""

    def run() -> None:
        _Run(job, accelerator).fit(progress if accelerator.is_main_process else silent)

    accelerator = start_accelerator()
    job.out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(job.out / ".lock", timeout=0) if accelerator.is_main_process else nullcontext():
            run() if is_launched() else falling_back(run)
    except Timeout as error:
        raise TimespotError(f"Another run is training into {job.out}.") from error
    accelerator.wait_for_everyone()


class _Run:
    """Every process trains and validates. Only the main one writes."""

    def __init__(self, job: Job, accelerator: Accelerator) -> None:
        self.job, self.schedule, self.accelerator = job, job.recipe.train, accelerator
        training, val = [q for q in job.queries if q.split != "val"], [q for q in job.queries if q.split == "val"]
        self.model, self.data = build(job.recipe, training, job.store, job.out, job.seed, job.init)
        self.validate = Validation(self.model, val, job, Processes.of(accelerator))
        self.model.to(accelerator.device if is_launched() else device())
        self.optimizer = _optimizer(self.model, self.schedule.weight_decay)
        described = repr((job.recipe, job.seed, accelerator.num_processes, training, val, self.model.shape))
        digest = hashlib.sha256((described + (job.init.identity if job.init else "")).encode()).hexdigest()
        self.state = self._resume(digest)
        self.wrapped = accelerator.prepare_model(self.model)

    def fit(self, progress: Progress) -> None:
        state, schedule, out, is_main = self.state, self.schedule, self.job.out, self.accelerator.is_main_process
        if state.epoch and is_main:
            log.info("Resuming after epoch %d.", state.epoch)
        writer = SummaryWriter(str(out / "tensorboard"), purge_step=state.epoch + 1) if is_main else nullcontext()
        with writer as curves:
            if self.job.init and state.best is None:  # the start is kept, should training only make it worse
                self._record(self._judge(), curves)
            while state.epoch < schedule.epochs and not 0 < schedule.patience <= state.stale:
                figures = self._epoch(progress)
                state.epoch += 1
                if state.epoch % schedule.validate_every == 0 or state.epoch == schedule.epochs:
                    figures |= self._judge()
                self._record(figures, curves)
        if is_main:
            (out / CHECKPOINT).unlink()

    def _epoch(self, progress: Progress) -> dict[str, float]:
        epoch, seed, units = self.state.epoch, self.job.seed, self.model.units(self.data)
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        order = np.random.default_rng([seed, epoch]).permutation(len(units))
        order = np.resize(order, math.ceil(len(order) / processes) * processes)[rank::processes]  # equal shares
        batches = np.array_split(order, math.ceil(len(order) / self.schedule.batch))
        rng = np.random.default_rng([seed, epoch, rank + 1])
        torch.manual_seed(int(rng.integers(2**62)))
        totals: dict[str, float] = defaultdict(float)
        plans = [[units[index] for index in indices] for indices in batches]
        self.wrapped.train()
        with closing(prefetched(lambda plan: self.model.batch(self.data, plan, rng, epoch), plans)) as drawn:
            for step in range(len(batches)):
                began = time.perf_counter()
                batch = next(drawn)
                loaded = time.perf_counter()
                losses = self._step(batch, epoch + step / len(batches))
                seconds = {"seconds/waiting for rows": loaded - began, "seconds/step": time.perf_counter() - loaded}
                for name, value in (losses | seconds).items():
                    totals[name] += value / len(batches)
                progress("Training", epoch + (step + 1) / len(batches), self.schedule.epochs)
        return totals

    def _step(self, batch: Batch, epoch: float) -> dict[str, float]:
        accelerator, schedule = self.accelerator, self.schedule
        for group in self.optimizer.param_groups:
            group["lr"] = group["factor"] * schedule.rate_at(epoch)
        with half_precision(self.model.device, schedule.mixed_precision):
            losses = self.wrapped(send_to_device(batch, self.model.device))
        loss = torch.stack(list(losses.values())).sum()
        if not loss.isfinite():
            raise TimespotError(f"Training diverged in epoch {int(epoch) + 1}. Lower train.rate.")
        self.optimizer.zero_grad()
        accelerator.backward(loss)
        if schedule.clip:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), schedule.clip)
        self.optimizer.step()
        return {f"loss/{name}": value.item() for name, value in losses.items()}

    def _judge(self) -> dict[str, float]:
        """Validate, and keep the model if it is the best so far. With nothing to validate on, the latest is."""
        state, is_main = self.state, self.accelerator.is_main_process
        self.model.eval()
        metrics = self.validate()
        merit = self.schedule.merit(metrics) if metrics else state.epoch
        state.stale += 1
        if state.best is None or merit > state.best:
            if is_main:
                self._keep(metrics)
            state.best, state.stale = merit, 0
        if metrics and is_main:
            selected = "+".join(self.schedule.select)
            log.info("Epoch %d: val %s %.1f (best %.1f).", state.epoch, selected, merit, state.best)
        return {f"val/{name}": value for name, value in metrics.items()}

    def _keep(self, metrics: dict[str, float]) -> None:
        job, replaces_its_own = self.job, self.state.best is not None
        record = {
            "recipe": job.recipe.model_dump(exclude={"model"}),
            "seed": job.seed,
            "queries": len(self.data.examples),
            "processes": self.accelerator.num_processes,
            "init": job.init.identity if job.init else None,
            "best": {"epoch": self.state.epoch} | metrics,
        }
        self.model.save(job.out, job.recipe.method, record, force=job.force or replaces_its_own)

    def _record(self, figures: dict[str, float], curves: SummaryWriter | None) -> None:
        """Write the curves and the checkpoint, if this is the process that has `curves`."""
        if not curves:
            return
        for name, figure in figures.items():
            curves.add_scalar(name, figure, self.state.epoch)
        tensors = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        for index, values in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in values.items()}
        tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
        header = {"format_version": FORMAT_VERSION, "digest": _digest(tensors), "state": asdict(self.state)}
        write_bytes(self.job.out / CHECKPOINT, save(tensors, {"timespot": json.dumps(header)}))

    def _resume(self, run: str) -> State:
        """Load the folder's checkpoint into the model and the optimizer, or start afresh if it has none."""
        folder, path = self.job.out, self.job.out / CHECKPOINT
        if not path.exists():
            return State(run)
        try:
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()["timespot"])
                check_version(header.get("format_version"), FORMAT_VERSION, path)
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 - not a mapping
            if _digest(tensors) != header["digest"]:
                raise ValueError("checksum")
            state = State(**header["state"])
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise TimespotError(f"{path} is damaged. Delete it to train from the start.") from error
        if state.run != run:
            raise TimespotError(
                f"{folder} holds an unfinished run with other settings or data. Repeat that command to finish it, "
                f"choose another --out, or delete {CHECKPOINT} there."
            )
        if state.best is not None and read_config(folder).get("method") != self.job.recipe.method:
            raise TimespotError(f"Another model has replaced the best of the run in {folder}. Delete {path}.")
        parts: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            owner, _, name = key.partition("/")
            parts[owner][name] = value
        self.model.load_state_dict(parts.pop("model"))
        moments = {int(index): part for index, part in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        return state


def _optimizer(model: Trainable, weight_decay: float) -> torch.optim.Optimizer:
    groups = defaultdict(list)
    for name, parameter in model.named_parameters():
        groups[model.rate_factor(name), weight_decay * (parameter.dim() > 1)].append(parameter)
    described = [{"params": group, "factor": key[0], "weight_decay": key[1]} for key, group in groups.items()]
    return torch.optim.AdamW(described, fused=True)


def prefetched(draw: Callable[[list], Batch], plans: Iterable[list]) -> Generator[Batch, None, None]:
    """Like `map`, a few batches ahead. One thread draws all in order, so random numbers fall as they would without."""
    with ThreadPoolExecutor(1, "timespot-batches") as pool:
        futures = (pool.submit(draw, plan) for plan in plans)
        pending = deque(islice(futures, _AHEAD))
        while pending:
            pending.extend(islice(futures, 1))
            yield pending.popleft().result()


def _digest(tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()
