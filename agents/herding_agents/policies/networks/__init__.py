"""Trained networks: their layers, their files, and their export."""

from herding_agents.policies.networks.module import TorchNetwork
from herding_agents.policies.networks.perceptron import ACTIVATIONS, Arrays, Perceptron

__all__ = ["ACTIVATIONS", "Arrays", "Network", "Perceptron", "TorchNetwork"]

Network = Perceptron | TorchNetwork
