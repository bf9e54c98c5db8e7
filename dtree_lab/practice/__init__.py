"""Checking answers and functions, exercises and worksheets."""
