"""From settings and saved edits to what is to be done. It needs no torch, so that a refusal is quick."""

from dataclasses import replace
from pathlib import Path

from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.estimate.method import OWN_SOLVERS, Method
from plgui.estimate.region import choose_region
from plgui.photo.model import Photo
from plgui.photo.reading import with_photons
from plgui.runtime.errors import PlguiError
from plgui.settings import Settings
from plgui.shake.model import STEADY, Shake


def prepared(photo: Photo, source: Path | None, settings: Settings) -> tuple[Photo, Edits]:
    """The photo, and what the settings ask of it. The shake is None if that takes a search."""
    photo = photo if settings.photons is None else with_photons(photo, settings.photons)
    saved = _saved_edits(photo, source, settings)
    edits = saved or Edits(choose_region(photo))
    method, adjustments = edits.method, edits.adjustments
    if settings.method.get("name", method.name) != method.name:
        method = Method(settings.method["name"])
        adjustments = replace(adjustments, solver=OWN_SOLVERS[method.name])
    if saved is None and "exposure" in settings.adjustments:  # Whoever states one is counting from the sensor's white.
        adjustments = replace(adjustments, look="plain")
    method, adjustments = replace(method, **settings.method), replace(adjustments, **settings.adjustments)
    if settings.denoise_only or settings.key_points is not None:
        edits = replace(edits, shake=STEADY if settings.denoise_only else None, verdict=None)
    elif settings.kernel is not None:
        edits = replace(edits, shake=on_sensor(photo, settings.kernel), verdict=None)
    elif (method.name, method.key_points) != (edits.method.name, edits.method.key_points):
        edits = replace(edits, shake=None, verdict=None)
    return photo, replace(edits, adjustments=adjustments, method=method)


def on_sensor(photo: Photo, given: Shake) -> Shake:
    """A kernel that was given upright."""
    return replace(given, kernel=photo.orientation.inverse.image(given.kernel).copy())


def _saved_edits(photo: Photo, source: Path | None, settings: Settings) -> Edits | None:
    if settings.edit_file is None and not settings.saved_edits:
        return None
    if source is None:
        raise PlguiError("An edit file belongs to a photo's file, and cannot be used with an array.")
    store = Store.of(source, photo)
    return store.read(settings.edit_file) if settings.edit_file else store.load_or_refuse()
