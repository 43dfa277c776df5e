"""A frame as a picture, and an episode as a GIF at the speed of play."""

import cmath
import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from keepaway.core.files import replacing
from keepaway.rcss.game import CYCLES_PER_SECOND, Field
from keepaway.rcss.logs.rcg import Clip, Frame

MAX_FRAMES = 600
_PIXELS = 360
_SMOOTHING = 2  # Drawn this much larger, then reduced.
_MARGIN = 2.0
_GRASS, _LINES, _KEEPERS, _TAKERS = "#2e6b45", "#ffffff", "#f0c419", "#56b4e9"


def write_gif(field: Field, clip: Clip, path: Path) -> None:
    def captioned(frame: Frame) -> Image.Image:
        seconds = (frame.time - clip.frames[0].time) / CYCLES_PER_SECOND
        return picture(field, frame, f"Episode {clip.number}   {seconds:.1f} s")

    palette = captioned(clip.frames[0]).quantize(32)
    first, *rest = (
        captioned(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in clip.frames[:MAX_FRAMES]
    )
    with replacing(path) as file:
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=1000 // CYCLES_PER_SECOND,
            loop=0,
        )


def picture(field: Field, frame: Frame, caption: str = "") -> Image.Image:
    corner = complex(field.length, field.width) / 2
    extent = corner + complex(_MARGIN, _MARGIN)
    scale = _PIXELS * _SMOOTHING / (2 * max(extent.real, extent.imag))

    def at(point: complex) -> tuple[int, int]:
        pixel = (point + extent) * scale
        return round(pixel.real), round(pixel.imag)

    image = Image.new("RGB", at(extent), _GRASS)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(12 * _SMOOTHING)
    pen.rectangle([at(-corner), at(corner)], outline=_LINES, width=_SMOOTHING)
    for players, colour in ((frame.keepers, _KEEPERS), (frame.takers, _TAKERS)):
        for pose in players.values():
            nose = pose.pos + cmath.rect(0.95, math.radians(pose.body))
            pen.line([at(pose.pos), at(nose)], colour, 2 * _SMOOTHING)
            pen.circle(at(pose.pos), 0.55 * scale, colour)
    pen.circle(at(frame.ball.pos), 0.32 * scale, _LINES, "black")
    pen.text((at(-corner)[0], 4 * _SMOOTHING), caption, _LINES, font)
    return image.reduce(_SMOOTHING)
