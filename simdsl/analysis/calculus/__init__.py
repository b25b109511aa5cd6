"""Limits, derivatives and crossings of a formula, with its counts taken as real numbers."""
