"""Training with Lightning, which takes seconds to import. Nothing else imports it."""

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn

from gayau.model.inputs import Inputs
from gayau.model.training.batches import Batch, Batches, Schedule
from gayau.model.training.losses import Loss
from gayau.support.errors import GayauError


class RaceModule(LightningModule):
    """The one Lightning module, which trains any network with any loss."""

    def __init__(self, network: nn.Module, loss: Loss, schedule: Schedule) -> None:
        super().__init__()
        self.network, self.loss, self.schedule = network, loss, schedule
        self._losses: dict[str, dict[int, list[Tensor]]] = {}

    def training_step(self, batch: Batch) -> Tensor:
        return self._step("train", batch)

    def validation_step(self, batch: Batch) -> Tensor:
        return self._step("dev", batch)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        steps = int(self.trainer.estimated_stepping_batches)
        optimiser, scheduler = self.schedule.optimiser(self.network, steps)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def curves(self) -> dict[str, list[float]]:
        """Return the mean loss of each epoch, for `train` and, if there was one, `dev`."""
        return {
            part: [torch.stack(losses).mean().item() for losses in epochs.values()]
            for part, epochs in self._losses.items()
        }

    def _step(self, part: str, batch: Batch) -> Tensor:
        loss = self.loss(self.network(batch), batch)
        self._losses.setdefault(part, {}).setdefault(self.current_epoch, []).append(loss.detach())
        return loss


def train(
    network: nn.Module,
    loss: Loss,
    schedule: Schedule,
    races: Inputs,
    dev: Inputs | None = None,
    accelerator: str = "cpu",
) -> dict[str, list[float]]:
    """Train the network in place and return its loss curves. `dev` is only monitored: no early stopping."""
    module = RaceModule(network, loss, schedule)
    with _quiet_lightning():
        try:
            trainer = Trainer(
                accelerator=accelerator,
                devices=1,
                max_epochs=schedule.epochs,
                limit_val_batches=1.0 if dev else 0,
                barebones=True,
                # Every fit is one process, whatever cluster manager happens to be around it.
                plugins=[LightningEnvironment()],
            )
        except (MisconfigurationException, ValueError) as error:
            raise GayauError(f"The accelerator '{accelerator}' is not available. Try 'cpu'.") from error
        dev_batches = Batches(dev, schedule.batch_size) if dev else None
        trainer.fit(module, Batches(races, schedule.batch_size, shuffle=True), dev_batches)
    return module.curves()


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    """Silence Lightning's banners and warnings, and let Ctrl-C raise `KeyboardInterrupt` as usual."""
    loggers = [logging.getLogger(name) for name in ("lightning.pytorch", "lightning.fabric")]
    levels = [logger.level for logger in loggers]
    on_interrupt = signal.getsignal(signal.SIGINT)
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            yield
    except SystemExit as stop:
        # On Ctrl-C Lightning turns further interrupts off and exits, which would cripple a notebook.
        if isinstance(stop.__context__, KeyboardInterrupt):
            signal.signal(signal.SIGINT, on_interrupt)
            raise KeyboardInterrupt from None
        raise
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
