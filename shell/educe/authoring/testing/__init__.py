"""Scripted consultations."""
