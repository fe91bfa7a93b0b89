"""The largest things that the lab will build. Each is checked before anything is allocated."""

SPEC_CHARACTERS = 64 * 1024
OPERATORS = 1000
RANK = 8
PARAMETERS = 100_000_000
VALUES = 250_000_000  # held by all the layers together, for one batch

DATA_BYTES = 512 * 1024**2  # of one array, unpacked
DATA_VALUES = 50_000_000
CLASSES = 1000
