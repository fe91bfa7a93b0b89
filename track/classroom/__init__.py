"""For instructors: pacing, publishing, grading a class, and writing lessons."""
