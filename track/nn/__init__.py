"""The operator reference and the network lab: small networks on NumPy, and training them."""

from track.nn.model import Network, network

__all__ = ["Network", "network"]
