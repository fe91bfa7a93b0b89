"""The operator reference and the network lab: small networks on NumPy, and training them."""

from track.nn.data import load_data, spirals
from track.nn.model import Network, network
from track.nn.training import Run, train

__all__ = ["Network", "Run", "load_data", "network", "spirals", "train"]
