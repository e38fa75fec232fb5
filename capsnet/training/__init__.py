"""Recipes, the training loop, run folders and the background process."""
