"""A student's files and progress. Front ends do everything through `Study`."""

from track.workspace.study import ConfirmationNeeded, Hints, Standing, Study

__all__ = ["ConfirmationNeeded", "Hints", "Standing", "Study"]
