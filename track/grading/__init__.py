"""Turns a lesson's spec and a student's source code into a report. Prints and stores nothing.

Start reading at `engine.grade`. This file imports nothing, so that a worker can be started before
NumPy is loaded.
"""
