"""Trained networks: their layers, their files, and their export."""

from herding_agents.policies.networks.module import TorchNetwork
from herding_agents.policies.networks.perceptron import Arrays, Perceptron
from herding_agents.policies.networks.recurrent.network import RecurrentNetwork

__all__ = ["Arrays", "Network", "Perceptron", "RecurrentNetwork", "TorchNetwork"]

Network = Perceptron | TorchNetwork | RecurrentNetwork
