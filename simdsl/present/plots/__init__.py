"""Matplotlib drawings."""
