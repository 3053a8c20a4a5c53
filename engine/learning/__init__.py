"""Structures and tables from data."""
