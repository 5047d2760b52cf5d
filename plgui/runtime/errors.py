"""The one error that plgui raises on purpose."""


class PlguiError(ValueError):
    """Something that the user can put right. The message is one line that names the cause."""
