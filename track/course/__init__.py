"""Finds and reads lessons, hints and the instructor's policy."""

from track.course.course import Course, builtin_root, find_course
from track.course.lesson import Lesson

__all__ = ["Course", "Lesson", "builtin_root", "find_course"]
