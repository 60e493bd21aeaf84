"""The training loop. Every random draw is seeded by its epoch, so a resumed run equals an unbroken one."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch.utils.tensorboard import SummaryWriter

from timespot.core.errors import TimespotError
from timespot.core.progress import Progress
from timespot.research.methods.examples import TrainingSet
from timespot.research.methods.trainable import Batch, Trainable, half_precision
from timespot.research.training.checkpoint import CHECKPOINT, State, resume, save_checkpoint
from timespot.research.training.prefetch import prefetched
from timespot.research.training.recipe import Schedule

log = logging.getLogger(__name__)


def rate_at(schedule: Schedule, epoch: float) -> float:
    done = epoch / schedule.epochs
    decay = {
        "none": 1.0,
        "linear": 1 - done,
        "cosine": (1 + math.cos(math.pi * done)) / 2,
        "step": 0.1 if epoch >= schedule.step_epoch else 1.0,
    }[schedule.decay]
    return schedule.rate * decay * (min(1.0, (epoch + 0.1) / schedule.warmup) if schedule.warmup else 1.0)


@dataclass
class Run:
    accelerator: Accelerator
    model: Trainable
    data: TrainingSet
    schedule: Schedule
    seed: int
    out: Path
    digest: str
    validate: Callable[[], dict[str, float]]
    """Metrics of the model as it stands; empty when there is nothing to validate on. Every process calls it."""
    keep: Callable[[dict[str, float], bool], None]
    """Saves the model as the best so far."""
    progress: Progress
    is_pretrained: bool = False
    """Whether the model is worth keeping as it starts, should training only make it worse."""

    def fit(self) -> None:
        schedule, main = self.schedule, self.accelerator.is_main_process
        optimizer = self._optimizer()
        state = resume(self.out, self.digest, self.model, optimizer)
        if state.epoch and main:
            log.info("Resuming after epoch %d.", state.epoch)
        wrapped = self.accelerator.prepare_model(self.model)
        curves = SummaryWriter(str(self.out / "tensorboard"), purge_step=state.epoch + 1) if main else None
        try:
            if self.is_pretrained and state.best is None:
                self._record(state, self._judge(state), optimizer, curves)
            while state.epoch < schedule.epochs and not 0 < schedule.patience <= state.stale:
                figures = self._epoch(wrapped, optimizer, state.epoch)
                state.epoch += 1
                if state.epoch % schedule.validate_every == 0 or state.epoch == schedule.epochs:
                    figures |= self._judge(state)
                self._record(state, figures, optimizer, curves)
        finally:
            if curves:
                curves.close()
        if main:
            (self.out / CHECKPOINT).unlink()
        self.accelerator.wait_for_everyone()

    def _optimizer(self) -> torch.optim.Optimizer:
        groups = defaultdict(list)
        for name, parameter in self.model.to(self.accelerator.device).named_parameters():
            groups[self.model.rate_factor(name), self.schedule.weight_decay * (parameter.dim() > 1)].append(parameter)
        described = [{"params": group, "factor": key[0], "weight_decay": key[1]} for key, group in groups.items()]
        return torch.optim.AdamW(described, fused=True)

    def _epoch(self, wrapped: Any, optimizer: torch.optim.Optimizer, epoch: int) -> dict[str, float]:
        accelerator, schedule, units = self.accelerator, self.schedule, self.model.units(self.data)
        rank, processes = accelerator.process_index, accelerator.num_processes
        order = np.random.default_rng([self.seed, epoch]).permutation(len(units))
        order = np.resize(order, math.ceil(len(order) / processes) * processes)[rank::processes]  # equal shares
        batches = np.array_split(order, math.ceil(len(order) / schedule.batch))
        rng = np.random.default_rng([self.seed, epoch, rank + 1])
        torch.manual_seed(int(rng.integers(2**62)))
        totals: dict[str, float] = defaultdict(float)

        def draw(indices: np.ndarray) -> Batch:
            return self.model.batch(self.data, [units[i] for i in indices], rng, epoch)

        wrapped.train()
        with closing(prefetched(draw, batches)) as drawn:
            for step in range(len(batches)):
                began = time.perf_counter()
                batch = next(drawn)
                loaded = time.perf_counter()
                losses = self._step(wrapped, optimizer, batch, epoch + step / len(batches))
                seconds = {"seconds/waiting for rows": loaded - began, "seconds/step": time.perf_counter() - loaded}
                for name, value in (losses | seconds).items():
                    totals[name] += value / len(batches)
                if accelerator.is_main_process:
                    self.progress("Training", epoch + (step + 1) / len(batches), schedule.epochs)
        return totals

    def _step(self, wrapped: Any, optimizer: torch.optim.Optimizer, batch: Batch, epoch: float) -> dict[str, float]:
        accelerator, schedule = self.accelerator, self.schedule
        for group in optimizer.param_groups:
            group["lr"] = group["factor"] * rate_at(schedule, epoch)
        with half_precision(accelerator.device, schedule.mixed_precision):
            losses = wrapped(send_to_device(batch, accelerator.device))
        loss = torch.stack(list(losses.values())).sum()
        if not loss.isfinite():
            raise TimespotError(f"Training diverged in epoch {int(epoch) + 1}. Lower train.rate.")
        optimizer.zero_grad()
        accelerator.backward(loss)
        if schedule.clip:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), schedule.clip)
        optimizer.step()
        return {f"loss/{name}": value.item() for name, value in losses.items()}

    def _record(
        self, state: State, figures: dict[str, float], optimizer: torch.optim.Optimizer, curves: SummaryWriter | None
    ) -> None:
        """Only the main process has `curves`, and writes."""
        if curves:
            for name, value in figures.items():
                curves.add_scalar(name, value, state.epoch)
            save_checkpoint(self.out, state, self.model, optimizer)

    def _judge(self, state: State) -> dict[str, float]:
        self.model.eval()
        metrics = self.validate()
        value = self.schedule.merit(metrics) if metrics else state.epoch
        state.stale += 1
        if state.best is None or value > state.best:
            if self.accelerator.is_main_process:
                self.keep({"epoch": state.epoch} | metrics, state.best is None)
            state.best, state.stale = value, 0
        if metrics and self.accelerator.is_main_process:
            log.info(
                "Epoch %d: val %s %.1f (best %.1f).", state.epoch, "+".join(self.schedule.select), value, state.best
            )
        return {f"val/{name}": value for name, value in metrics.items()}
