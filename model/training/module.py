"""The one Lightning module, which trains any network with any loss, and its data module."""

import torch
from lightning.pytorch import LightningDataModule, LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn

from gayau.model.inputs import Inputs
from gayau.model.training.batches import Batch, Batches
from gayau.model.training.losses import Loss
from gayau.model.training.schedule import Schedule


class RaceModule(LightningModule):
    def __init__(self, network: nn.Module, loss: Loss, schedule: Schedule) -> None:
        super().__init__()
        self.network, self.loss, self.schedule = network, loss, schedule
        self._losses: dict[str, dict[int, list[Tensor]]] = {}

    def forward(self, batch: Batch) -> Tensor:
        return self.network(batch)

    def training_step(self, batch: Batch) -> Tensor:
        return self._step("train", batch)

    def validation_step(self, batch: Batch) -> Tensor:
        return self._step("dev", batch)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        steps = int(self.trainer.estimated_stepping_batches)
        optimiser, rates = self.schedule.optimiser(self.network, steps)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": rates, "interval": "step"}}

    def curves(self) -> dict[str, list[float]]:
        """The mean loss of each epoch, for `train` and, if there was one, `dev`."""
        return {
            part: [torch.stack(losses).mean().item() for losses in epochs.values()]
            for part, epochs in self._losses.items()
        }

    def _step(self, part: str, batch: Batch) -> Tensor:
        loss = self.loss(self(batch), batch)
        self._losses.setdefault(part, {}).setdefault(self.current_epoch, []).append(loss.detach())
        return loss


class RaceData(LightningDataModule):
    def __init__(self, train: Inputs, dev: Inputs | None, batch_size: int) -> None:
        super().__init__()
        self.train, self.dev, self.batch_size = train, dev, batch_size

    def train_dataloader(self) -> Batches:
        return Batches(self.train, self.batch_size, shuffle=True)

    def val_dataloader(self) -> Batches | list[Batches]:
        return Batches(self.dev, self.batch_size) if self.dev else []
