"""The training loop and its checkpoints.

Each batch has a seed of its own, so neither resuming nor the number of threads that draw them changes the model.
"""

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
from typing import TypeVar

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
from timespot.models.devices import cpu_has_bf16, device, falling_back
from timespot.research.methods.trainable import Batch, Trainable
from timespot.research.training.processes import Processes, is_launched, start_accelerator
from timespot.research.training.start import Job, build
from timespot.research.training.validation import Validation

log = logging.getLogger(__name__)

_AHEAD = 2  # batches that memory holds beside one for each thread that draws, the one in use included
CHECKPOINT = "checkpoint.safetensors"
"""All that an interrupted run needs to go on exactly where it stood."""
FORMAT_VERSION = 1
Plan = TypeVar("Plan")


@dataclass
class State:
    run: str
    """A digest of the recipe, the seed and the data."""
    epoch: int = 0
    """Epochs finished, of which the last may have been cut short by `train.steps`."""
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
        described += (job.init.identity if job.init else "") + str(self.schedule.steps or "")
        self.state = self._resume(hashlib.sha256(described.encode()).hexdigest())
        self.units = self.model.units(self.data)
        self.share = math.ceil(len(self.units) / accelerator.num_processes)  # the same for each process
        self.steps_per_epoch = math.ceil(self.share / self.schedule.batch)
        self.length = self.schedule.length(self.steps_per_epoch)
        self.wrapped = accelerator.prepare_model(self.model)

    def fit(self, progress: Progress) -> None:
        state, schedule, out, is_main = self.state, self.schedule, self.job.out, self.accelerator.is_main_process
        if state.epoch and is_main:
            log.info("Resuming after epoch %d.", state.epoch)
        if (schedule.steps or 0) > (most := schedule.epochs * self.steps_per_epoch) and is_main:
            log.warning("The epochs end after %d steps. Raise train.epochs to reach %d.", most, schedule.steps)
        writer = SummaryWriter(str(out / "tensorboard"), purge_step=state.epoch + 1) if is_main else nullcontext()
        with writer as curves:
            if self.job.init and state.best is None:  # the start is kept, should training only make it worse
                self._record(self._judge(), curves)
            while state.epoch < self.length and not 0 < schedule.patience <= state.stale:
                figures = self._epoch(progress)
                state.epoch += 1
                if state.epoch % schedule.validate_every == 0 or state.epoch >= self.length:
                    figures |= self._judge()
                self._record(figures, curves)
        if is_main:
            (out / CHECKPOINT).unlink()

    def _epoch(self, progress: Progress) -> dict[str, float]:
        epoch, seed, units = self.state.epoch, self.job.seed, self.units
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        order = np.random.default_rng([seed, epoch]).permutation(len(units))
        order = np.resize(order, self.share * processes)[rank::processes]
        batches = np.array_split(order, self.steps_per_epoch)
        steps = min(len(batches), round((self.length - epoch) * len(batches)))
        seeds = np.random.SeedSequence([seed, epoch, rank + 1])
        torch.manual_seed(int(np.random.default_rng(seeds).integers(2**62)))

        def draw(step: int) -> Batch:
            rng = np.random.default_rng(np.random.SeedSequence(seeds.entropy, spawn_key=[step]))
            return self.model.batch(self.data, [units[index] for index in batches[step]], rng, epoch)

        totals: dict[str, float] = defaultdict(float)
        self.wrapped.train()
        with closing(prefetched(draw, range(steps), self.schedule.workers)) as drawn:
            for step in range(steps):
                began = time.perf_counter()
                batch = next(drawn)
                loaded = time.perf_counter()
                losses = self._step(batch, epoch + step / len(batches))
                seconds = {"seconds/waiting for rows": loaded - began, "seconds/step": time.perf_counter() - loaded}
                for name, value in (losses | seconds).items():
                    totals[name] += value / steps
                progress("Training", min(epoch + (step + 1) / len(batches), self.length), self.length)
        return totals

    def _step(self, batch: Batch, epoch: float) -> dict[str, float]:
        accelerator, schedule = self.accelerator, self.schedule
        for group in self.optimizer.param_groups:
            group["lr"] = group["factor"] * schedule.rate_at(epoch * (schedule.epochs / self.length))
        with _half_precision(self.model.device, schedule.mixed_precision):
            losses = self.wrapped(send_to_device(batch, self.model.device))
        if not isinstance(losses, dict):
            raise TimespotError(f"{type(self.model).__name__}.forward must return a dict of named losses.")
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
            self.validate.set_threshold()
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
            "recipe": job.recipe.model_dump(exclude={"model": True, "train": {"workers"}}),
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
                f"{folder} holds an unfinished run with other settings, data or notes. Finish it with those, "
                f"choose another --out, or delete {CHECKPOINT} there to start again."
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


def prefetched(draw: Callable[[Plan], Batch], plans: Iterable[Plan], workers: int) -> Generator[Batch, None, None]:
    """Like `map`, a few batches ahead. On threads: a large batch costs more to pass between processes than to draw."""
    pool = ThreadPoolExecutor(workers, "timespot-batches")
    try:
        futures = (pool.submit(draw, plan) for plan in plans)
        pending = deque(islice(futures, workers + _AHEAD - 1))
        while pending:
            pending.extend(islice(futures, 1))
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _digest(tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def _half_precision(device: torch.device, enabled: bool) -> torch.autocast:
    """bf16 arithmetic where the hardware has it."""
    native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else device.type == "cpu" and cpu_has_bf16()
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and native)
