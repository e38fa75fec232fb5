"""The paper's equations read loop by loop, in NumPy, sharing no code with the library."""

import math

import numpy as np


def squash(s):
    squared = sum(x * x for x in s)
    return np.zeros_like(s) if squared == 0 else squared / (1 + squared) * s / math.sqrt(squared)


def convolve(maps, kernels, biases, stride):
    side = (maps.shape[1] - 9) // stride + 1
    out = np.zeros((len(kernels), side, side))
    for k, row, column in np.ndindex(out.shape):
        top, left = row * stride, column * stride
        out[k, row, column] = (maps[:, top : top + 9, left : left + 9] * kernels[k]).sum() + biases[k]
    return out


def forward(weights, config, image, iterations):
    """One image's u, û, and each pass's b, c, s and v."""
    features = np.maximum(0, convolve(image, weights["conv1.weight"], weights["conv1.bias"], 1))
    maps = convolve(features, weights["primary.weight"], weights["primary.bias"], 2)
    dim, side = config.primary_dim, maps.shape[1]
    u = [
        squash(maps[kind * dim : (kind + 1) * dim, row, column])
        for kind in range(config.primary_types)
        for row in range(side)
        for column in range(side)
    ]
    parts, wholes = range(len(u)), range(config.classes)
    u_hat = [[u[i] @ weights["W"][j, i] for j in wholes] for i in parts]

    found = {"u": u, "u_hat": u_hat, "b": [], "c": [], "s": [], "v": []}
    b = [[0.0 for _ in wholes] for _ in parts]
    for _ in range(iterations):
        c = [[math.exp(b[i][j]) / sum(math.exp(b[i][k]) for k in wholes) for j in wholes] for i in parts]
        s = [sum(c[i][j] * u_hat[i][j] for i in parts) for j in wholes]
        v = [squash(s[j]) for j in wholes]
        for name, value in zip("bcsv", (b, c, s, v), strict=True):
            found[name].append(value)
        b = [[b[i][j] + u_hat[i][j] @ v[j] for j in wholes] for i in parts]
    return {name: np.array(value) for name, value in found.items()}


def decode(weights, config, v, capsule):
    masked = np.concatenate([v[j] if j == capsule else 0 * v[j] for j in range(len(v))])
    x = masked if config.decoder_input == "masked" else v[capsule]
    for layer in (0, 2):
        x = np.maximum(0, weights[f"decoder.{layer}.weight"] @ x + weights[f"decoder.{layer}.bias"])
    return 1 / (1 + np.exp(-(weights["decoder.4.weight"] @ x + weights["decoder.4.bias"])))


def margin_loss(v, present):
    total = 0
    for k, capsule in enumerate(v):
        length = math.sqrt(sum(x * x for x in capsule))
        total += max(0, 0.9 - length) ** 2 if k in present else 0.5 * max(0, length - 0.1) ** 2
    return total
