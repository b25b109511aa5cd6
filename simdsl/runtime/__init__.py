"""Runs a program over data: engines, blocks and threads."""
