"""A page that shows duplicates side by side. It holds patient images, so it is not for sharing."""

import base64
import io
from collections.abc import Sequence

import numpy as np
import pandas as pd
from PIL import Image

from medfold.data.audit.checks import Evidence
from medfold.data.pixels import Pixels

_SETS_SHOWN = 40
_IMAGES_SHOWN = 8

_TEMPLATE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Duplicates</title>
<style>
  body { font: 15px/1.4 system-ui, sans-serif; margin: 2rem; color: #222; }
  h2 { font-size: 1.1rem; margin-top: 2rem; }
  section { display: inline-flex; flex-wrap: wrap; gap: 8px; vertical-align: top;
            margin: 0 8px 8px 0; padding: 8px; border: 1px solid #ccc; border-radius: 4px; }
  figure { margin: 0; width: 128px; font-size: 11px; overflow-wrap: anywhere; }
  img { width: 128px; height: 128px; display: block; }
</style>
<h1>Duplicates</h1>
<p>This page shows patient images and file names. Share it only as you would share the data.</p>
{% for finding in findings %}
<h2>{{ finding.message }}</h2>
{% for images, more in finding.sets %}
<section>
  {% for image in images %}
  <figure><img alt="" src="data:image/png;base64,{{ image.png }}">
    <figcaption>{{ image.id }}<br><b>{{ image.label }}</b> {{ image.partition }}</figcaption></figure>
  {% endfor %}
  {% if more %}<p>and {{ more }} more</p>{% endif %}
</section>
{% endfor %}
{% if finding.more %}<p>audit.csv lists the other {{ finding.more }} groups.</p>{% endif %}
{% else %}
<p>No duplicates were found.</p>
{% endfor %}
</html>
"""


def duplicates_page(evidence: Sequence[Evidence], captions: pd.DataFrame, thumbnails: Pixels) -> str:
    """`captions` holds `id`, `label` and `partition` for the rows that the evidence names."""
    from jinja2 import Template

    def show(rows: np.ndarray) -> tuple[list[dict], int]:
        shown = rows[:_IMAGES_SHOWN]
        images = captions.loc[shown].assign(png=[_png(picture) for picture in thumbnails.read(shown)])
        return images.to_dict("records"), len(rows) - len(shown)

    findings = [
        {
            "message": item.finding.message,
            "sets": [
                show(rows.index.to_numpy())
                for _, rows in item.sets[item.sets <= _SETS_SHOWN].groupby(item.sets)
            ],
            "more": max(item.sets.max() - _SETS_SHOWN, 0),
        }
        for item in sorted(evidence, key=lambda item: item.finding.severity != "warning")
        if item.finding.kind not in ("leaking_patient", "left_out", "empty_mask", "misfit_mask")
    ]
    return Template(_TEMPLATE, autoescape=True, trim_blocks=True).render(findings=findings)


def _png(picture: np.ndarray) -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture.squeeze()).save(buffer, "PNG", compress_level=1)
    return base64.b64encode(buffer.getvalue()).decode()
