"""Decodes a DICOM file's stored numbers."""

from io import BytesIO

import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import generate_fragments, parse_basic_offsets
from pydicom.pixels import get_decoder

from medfold.errors import UserError
from medfold.imaging.dicom_header import count_frames
from medfold.imaging.formats.video import read_video

DECODED_AS = {
    uid.JPEGExtended12Bit: uid.JPEGBaseline8Bit,
    "1.2.840.10008.1.2.4.53": uid.JPEGBaseline8Bit,  # spectral selection
    "1.2.840.10008.1.2.4.55": uid.JPEGBaseline8Bit,  # progressive
    uid.HTJ2KLossless: uid.JPEG2000Lossless,
    uid.HTJ2KLosslessRPCL: uid.JPEG2000Lossless,
    uid.HTJ2K: uid.JPEG2000,
}
"""GDCM and Pillow tell these variants from the stream itself, but pydicom offers them only the plain one."""


def stored_values(file: Dataset) -> np.ndarray:
    """(frames, y, x, channels). YBR arrives as RGB."""
    syntax = file.file_meta.TransferSyntaxUID
    if syntax in uid.MPEGTransferSyntaxes:
        return _video(file)
    file.file_meta.TransferSyntaxUID = DECODED_AS.get(syntax, syntax)
    try:
        get_decoder(file.file_meta.TransferSyntaxUID)
    except NotImplementedError:
        raise UserError(
            f"medfold has no decoder for its encoding, {syntax.name}; export it uncompressed"
        ) from None
    return file.pixel_array.reshape(count_frames(file), file.Rows, file.Columns, -1)


def _video(file: Dataset) -> np.ndarray:
    """The fragments are one video file, cut into pieces (PS3.5, 8.2.5 to 8.2.11)."""
    pixels = BytesIO(file.PixelData)
    parse_basic_offsets(pixels)
    clip = read_video(BytesIO(b"".join(generate_fragments(pixels))))
    return clip.array.reshape(-1, file.Rows, file.Columns, 3 if clip.colour else 1)
