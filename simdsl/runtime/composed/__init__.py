"""Runs and fits measures with views."""
