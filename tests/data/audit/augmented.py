"""Generated pictures: augmented copies as Keras and Roboflow save them, and fundus photographs."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps
from scipy.ndimage import affine_transform


def augmented(picture, random, degrees=30, fill="constant", canvas=None, zoom=0.0, shift=0.0, light=0.0):
    """Turned, mirrored half of the time, and compressed. As in Keras, each axis has a zoom of its own.

    A `canvas` of that grey level is enlarged to hold it.
    """
    angle = random.uniform(-degrees, degrees)
    if canvas is not None:
        picture = picture.rotate(angle, Image.Resampling.BILINEAR, expand=True, fillcolor=canvas)
    else:
        cos, sin, size = np.cos(np.radians(angle)), np.sin(np.radians(angle)), np.array(picture.size[::-1])
        matrix = np.array([[cos, -sin], [sin, cos]]) * random.uniform(1 - zoom, 1 + zoom, 2)
        offset = (np.eye(2) - matrix) @ (size - 1) / 2 + size * random.uniform(-shift, shift, 2)
        bands = [affine_transform(np.asarray(b), matrix, offset, order=1, mode=fill) for b in picture.split()]
        picture = Image.merge(picture.mode, [Image.fromarray(band) for band in bands])
    picture = ImageOps.mirror(picture) if random.random() < 0.5 else picture
    file = io.BytesIO()
    ImageEnhance.Brightness(picture).enhance(random.uniform(1 - light, 1 + light)).save(
        file, "JPEG", quality=90
    )
    return Image.open(file)


def fundus(seed, size=28):
    """An orange disc on black, lit unevenly, with an optic disc, a macula and faint vessels."""
    random, side = np.random.default_rng(seed), 112
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    eye = random.choice([-1, 1])
    disc_x, disc_y = eye * random.normal(0.5, 0.1), random.normal(0, 0.07)
    vessels = Image.new("L", (side, side))
    for heading in np.array([-2.1, -1.5, -0.7, 0.7, 1.5, 2.1]) + random.normal(0, 0.2, 6):
        headings = heading + np.cumsum(random.normal(0.06 * heading, 0.2, 12))
        path = np.cumsum([eye * np.cos(headings), np.sin(headings)], axis=1) * 0.1
        points = (np.vstack([[0, 0], path.T]) + np.array([disc_x, disc_y]) + 1) * side / 2
        ImageDraw.Draw(vessels).line(points.ravel().tolist(), 255)
    light = 1 - random.uniform(0.1, 0.5) * ((x - random.normal(0, 0.2)) ** 2 + y**2)
    light += random.uniform(0.3, 0.6) * np.exp(-((x - disc_x) ** 2 + (y - disc_y) ** 2) / 0.015)
    light -= random.uniform(0.1, 0.3) * np.exp(-((x - disc_x + eye * 0.6) ** 2 + (y - disc_y) ** 2) / 0.04)
    light *= 1 - 0.2 * np.asarray(vessels.filter(ImageFilter.BoxBlur(0.5))) / 255
    radius = random.choice([0.97, 1.0, 1.25]) + random.normal(0, 0.01)  # three cameras
    colour = np.array([170, 90, 40]) * random.uniform(0.6, 1.2) * random.uniform(0.85, 1.15, 3)
    values = (light * (np.hypot(x, y) < radius))[..., None] * colour + random.normal(0, 1.5, (side, side, 1))
    return Image.fromarray(values.clip(0, 255).astype(np.uint8)).resize(
        (size, size), Image.Resampling.BICUBIC
    )
