"""Scenes, models and measurements. Nothing here knows of HTTP."""
