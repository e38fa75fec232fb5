"""Digits: the bundled MNIST, its augmentation, and drawings made to look like it."""
