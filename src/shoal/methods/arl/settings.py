"""The settings of ARL and ARL-Adv. docs/methods.md says where they differ from the paper's, and why."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from shoal.methods.arl.rule import Rule
from shoal.methods.core.device import Device
from shoal.section import Section


class ArlSettings(Section):
    epochs: NonNegativeInt = 15
    tolerance: NonNegativeFloat | None = 0.01
    learning_rate: PositiveFloat = 0.015
    batch_size: PositiveInt = 64
    negatives: PositiveInt = 16
    scale: PositiveFloat = 6.0
    device: Device = "auto"
    backend: Literal["auto", "torch"] = "auto"

    def rule(self) -> Rule:
        return Rule(alpha=0.0, learning_rate=self.learning_rate, batch_size=self.batch_size)


class ArlAdvSettings(ArlSettings):
    alpha: NonNegativeFloat = 1.0
    epsilon: NonNegativeFloat = 1.0

    def rule(self) -> Rule:
        return super().rule()._replace(alpha=self.alpha, epsilon=self.epsilon)
