"""Trained networks: their layers, their files, and their export."""

from herding_agents.policies.networks.module import TorchNetwork
from herding_agents.policies.networks.perceptron import Arrays, Perceptron

__all__ = ["Arrays", "Network", "Perceptron", "TorchNetwork"]

Network = Perceptron | TorchNetwork
