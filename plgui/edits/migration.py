"""Edit files of versions 1 and 2 count positions from the sensor's corner, and not from that of a DNG's crop."""

from dataclasses import replace

from plgui.edits.model import Edits
from plgui.estimate.region import centred_square
from plgui.photo.orientation import Box


def onto_the_crop(edits: Edits, sensor: Box, frame: Box) -> Edits:
    """`sensor` is where the uncropped picture lies around the `frame`."""

    def moved(box: Box) -> Box:
        shifted = box._replace(left=box.left + sensor.left, top=box.top + sensor.top)
        return shifted if shifted.overlap(frame) == shifted else centred_square(shifted.middle, max(box[2:]), frame)

    strokes = tuple(
        stroke._replace(points=tuple((x + sensor.left, y + sensor.top) for x, y in stroke.points))
        for stroke in edits.adjustments.protected
    )
    return replace(
        edits,
        region=moved(edits.region),
        shake=edits.shake and edits.shake.at(frame.middle - sensor.middle),
        adjustments=replace(edits.adjustments, protected=strokes),
        roll_regions=edits.roll_regions and tuple(map(moved, edits.roll_regions)),
    )
