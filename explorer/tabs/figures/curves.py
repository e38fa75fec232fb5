"""A run's learning curves."""

from typing import Any

from capsnet.training.history import Line

# For each chart: the metric, its name on hover, and how its points are drawn.
CHARTS: dict[str, list[tuple[str, str, dict[str, Any]]]] = {
    "accuracy": [
        ("train_accuracy", "training", {"mode": "lines", "line": {"dash": "dot"}}),
        ("probe_accuracy", "held-out probe", {"mode": "lines"}),
        ("validation_accuracy", "validation set", {"mode": "markers"}),
        ("test_accuracy", "test set", {"mode": "markers"}),
    ],
    "margin": [
        ("margin_loss", "margin loss", {"mode": "lines"}),
        ("cross_entropy", "cross-entropy", {"mode": "lines"}),
    ],
    "reconstruction": [("reconstruction_loss", "reconstruction loss", {"mode": "lines"})],
}


def curves(lines: list[Line]) -> dict[str, list[dict[str, Any]]]:
    """Plotly traces for each chart, against images seen, so that runs of any batch size compare."""
    return {
        chart: [
            {"type": "scatter", "name": name, **_points(lines, metric), **style}
            for metric, name, style in series
            if any(metric in line for line in lines)
        ]
        for chart, series in CHARTS.items()
    }


def _points(lines: list[Line], metric: str) -> dict[str, list[float]]:
    measured = [line for line in lines if metric in line]
    return {"x": [line["images"] for line in measured], "y": [line[metric] for line in measured]}
