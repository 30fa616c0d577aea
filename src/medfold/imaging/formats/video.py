"""Video files as clips, through PyAV."""

from typing import IO, Any

import numpy as np

from medfold.errors import UserError, import_extra
from medfold.imaging.image import Image, check_size, merge_grey


def read_video(file: IO[bytes]) -> Image:
    av = import_extra("av", "video")
    frames: list[np.ndarray] = []
    with av.open(file) as container:
        if not container.streams.video:
            raise UserError("it holds no video")
        stream = container.streams.video[0]
        check_size(stream.height, stream.width, 3 * max(stream.frames, 1))
        for frame in container.decode(stream):
            check_size(frame.height, frame.width, 3 * (len(frames) + 1))  # not every container counts them
            frames.append(np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90))
        if not frames or _share_read(container, frame, len(frames)) < 0.9:  # trimming hides a few frames
            raise UserError(f"it is truncated after {len(frames)} frames")
    array, colour = merge_grey(np.stack(frames) if len(frames) > 1 else frames[0])
    return Image(array, "video", colour)


def _share_read(container: Any, last: Any, count: int) -> float:
    """How much of the stated length was there; a decoder just stops at a cut."""
    if stated := container.streams.video[0].frames:
        return count / stated
    if container.duration and last.time is not None and len(container.streams) == 1:  # sound may run longer
        return (last.time + float(last.duration * last.time_base)) / (container.duration / 1e6)
    return 1.0
