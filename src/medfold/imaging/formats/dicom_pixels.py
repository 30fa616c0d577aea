"""Decodes a DICOM file's stored numbers."""

from io import BytesIO

import gdcm
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import generate_fragments, generate_frames, parse_basic_offsets
from pydicom.pixels import get_decoder

from medfold.errors import UserError
from medfold.imaging.dicom_header import count_frames
from medfold.imaging.formats.video import read_video

DECODED_AS = {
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
    if syntax == uid.JPEGExtended12Bit and file.BitsAllocated > 8 and file.SamplesPerPixel == 1:
        frames = generate_frames(file.PixelData, number_of_frames=count_frames(file))
        return np.stack([_jpeg_of_12_bits(frame, file.Rows, file.Columns) for frame in frames])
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


def _jpeg_of_12_bits(stream: bytes, rows: int, columns: int) -> np.ndarray:
    """pydicom refuses to hand these to GDCM, which reads them if it is told that 12 bits are allocated."""
    fragment, fragments = gdcm.Fragment(), gdcm.SequenceOfFragments.New()
    fragment.SetByteStringValue(stream)
    fragments.AddFragment(fragment)
    element, image = gdcm.DataElement(gdcm.Tag(0x7FE0, 0x0010)), gdcm.Image()
    element.SetValue(fragments.__ref__())
    image.SetNumberOfDimensions(2)
    image.SetDimensions((columns, rows, 1))
    image.SetDataElement(element)
    image.SetPhotometricInterpretation(
        gdcm.PhotometricInterpretation(gdcm.PhotometricInterpretation.MONOCHROME2)
    )
    image.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGExtendedProcess2_4))
    image.SetPixelFormat(gdcm.PixelFormat(1, 12, 12, 11, 0))
    if (decoded := image.GetBuffer()) is None:
        raise ValueError("GDCM refused the 12-bit JPEG")
    content = decoded.encode("utf-8", "surrogateescape")  # GDCM returns bytes as text
    return np.frombuffer(content, np.uint16).reshape(rows, columns, 1)
