"""Examples to train on: two generated spirals, or the arrays in an .npz file."""

import math
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from track import TrackError
from track.nn import limits

_NAMES = [("x", "y"), ("features", "labels"), ("data", "target"), ("arr_0", "arr_1")]
_SAVE = "Save it with np.savez(FILE, x=features, y=labels)."
_FEWEST = 10


@dataclass(frozen=True, eq=False)
class Data:
    """Features have mean 0 and spread 1 over the training part. Labels count from 0."""

    name: str
    classes: list[str]
    x: np.ndarray
    y: np.ndarray
    held_out_x: np.ndarray
    held_out_y: np.ndarray

    def __str__(self) -> str:
        return (
            f"{self.name}: {len(self.y):,} examples to train on and {len(self.held_out_y):,} held "
            f"out, in {len(self.classes):,} classes."
        )


def spirals(seed: int = 0, count: int = 2000) -> Data:
    """Two arms that wind round each other, so that no straight line separates them."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    radius = np.sqrt(rng.uniform(0.01, 1, count))  # the root spreads points evenly along an arm
    angle = 3.5 * np.pi * radius + np.pi * labels
    points = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    return _split("Two spirals", points + rng.normal(0, 0.03, points.shape), labels, seed)


def load_data(path: str | Path, seed: int = 0) -> Data:
    path = Path(path)
    try:
        x, y = _read_arrays(path)
        return _split(path.name, _features(x), _labels(y, len(x)), seed)
    except TrackError as error:
        raise TrackError(f"{path}: {error}") from None


def _read_arrays(path: Path) -> list[np.ndarray]:
    if not path.is_file():
        raise TrackError("there is no such file.")
    try:
        with zipfile.ZipFile(path) as archive:
            return [_read_array(archive, member) for member in _members(archive)]
    except (TrackError, PermissionError):
        raise
    except Exception:  # zipfile, each decompressor and NumPy all have errors of their own
        raise TrackError(f"it is not an .npz file, or is damaged. {_SAVE}") from None


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    found = {info.filename.lower().removesuffix(".npy"): info for info in archive.infolist()}
    for names in _NAMES:
        if all(name in found for name in names):
            return [found[name] for name in names]
    held = ", ".join(found)[:200] or "nothing"
    raise TrackError(f"it needs arrays named x and y, but holds {held}. {_SAVE}")


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    """Looks at the sizes first: a small file can unpack to, or claim, any amount of memory."""
    name = member.filename.removesuffix(".npy")
    too_large = TrackError(
        f"{name} is too large. The limit is {limits.DATA_VALUES:,} values and "
        f"{limits.DATA_BYTES // 1024**2} MiB unpacked. Save fewer examples."
    )
    if member.file_size > limits.DATA_BYTES:
        raise too_large
    with archive.open(member) as file:
        npy = np.lib.format
        first_format = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0 if first_format else npy.read_array_header_2_0
        shape, _, dtype = header(file)
        count = math.prod(shape)
        if count > limits.DATA_VALUES or count * dtype.itemsize > limits.DATA_BYTES:
            raise too_large
        if dtype.hasobject:
            raise TrackError(
                f"{name} holds pickled Python objects, which are never loaded. Convert it with "
                ".astype(float), or .astype(str) for labels, and save it again."
            )
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


@np.errstate(over="ignore")  # a long double that overflows is reported as inf
def _features(x: np.ndarray) -> np.ndarray:
    if x.dtype.kind not in "biuf":
        raise TrackError(f"x holds {x.dtype}, not real numbers. Convert it with .astype(float).")
    if not x.ndim or not x.size or len(x) < _FEWEST:
        raise TrackError(
            f"x has shape {list(x.shape)}. It needs one row of features for each example, and at "
            f"least {_FEWEST} rows."
        )
    x = x.reshape(len(x), -1).astype(np.float64)
    _check_finite("x", np.isfinite(x).all(axis=1))
    return x


def _labels(y: np.ndarray, count: int) -> np.ndarray:
    if y.shape not in ((count,), (count, 1), (1, count)):
        one_hot = " For one-hot rows, save y.argmax(axis=1)." * (y.ndim == 2 and len(y) == count)
        raise TrackError(
            f"y has shape {list(y.shape)}. It needs one label for each of the {count:,} rows "
            f"of x.{one_hot}"
        )
    y = y.ravel()
    if y.dtype.kind == "f":
        _check_finite("y", np.isfinite(y))
    if y.dtype.kind not in "biufSU" or (y.dtype.kind == "f" and (y % 1).any()):
        raise TrackError("y must name classes. Use whole numbers or strings as labels.")
    return y


def _check_finite(name: str, finite: np.ndarray) -> None:
    if not finite.all():
        raise TrackError(f"{name}[{finite.argmin()}] holds NaN or inf. Drop or fill such rows.")


def _split(name: str, x: np.ndarray, labels: np.ndarray, seed: int) -> Data:
    classes, y = np.unique(labels, return_inverse=True)
    if not 2 <= len(classes) <= limits.CLASSES:
        raise TrackError(
            f"y must have from 2 to {limits.CLASSES:,} different labels, and has {len(classes):,}."
        )
    held_out, training = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 5])
    x /= np.maximum(np.abs(x).max(axis=0), 1e-300)  # so that squaring cannot overflow
    x -= x[training].mean(axis=0)
    spread = x[training].std(axis=0)
    x /= np.where(spread > 1e-12, spread, 1)  # a constant feature stays at 0
    names = [str(label) for label in classes.tolist()]
    return Data(name, names, x[training], y[training], x[held_out], y[held_out])
