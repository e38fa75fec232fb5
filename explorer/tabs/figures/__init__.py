"""Plotly figures from arrays, as plain JSON. The browser adds the colours of its theme."""
