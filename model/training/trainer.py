"""Running Lightning's trainer without its banners, tips and log folders."""

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.pytorch import Trainer
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from torch import nn

from gayau.model.inputs import Inputs
from gayau.model.training.losses import Loss
from gayau.model.training.module import RaceData, RaceModule
from gayau.model.training.schedule import Schedule
from gayau.support.errors import GayauError


def train(
    network: nn.Module,
    loss: Loss,
    schedule: Schedule,
    races: Inputs,
    dev: Inputs | None = None,
    accelerator: str = "cpu",
) -> dict[str, list[float]]:
    """Train the network in place and return its loss curves. `dev` is watched, never acted on."""
    module = RaceModule(network, loss, schedule)
    with _quietly():
        try:
            trainer = Trainer(
                accelerator=accelerator,
                devices=1,
                max_epochs=schedule.epochs,
                gradient_clip_val=schedule.clip,
                limit_val_batches=1.0 if dev else 0,
                barebones=True,
                # Every fit is one process, whatever cluster manager happens to be around it.
                plugins=[LightningEnvironment()],
            )
        except (MisconfigurationException, ValueError) as error:
            raise GayauError(f"The accelerator '{accelerator}' is not available. Try 'cpu'.") from error
        trainer.fit(module, datamodule=RaceData(races, dev, schedule.batch_size))
    return module.curves()


@contextmanager
def _quietly() -> Iterator[None]:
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
