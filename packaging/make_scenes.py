"""Makes resources/scenes, which `plgui benchmark` shoots unless it is given a folder."""

from PIL import Image
from skimage import data

from plgui.runtime.files import shipped


def main() -> None:
    shipped("resources", "scenes").mkdir(exist_ok=True)
    for name in ("astronaut", "chelsea", "coffee", "rocket"):
        Image.fromarray(getattr(data, name)()).save(
            shipped("resources", f"scenes/{name}.jpg"), quality=93, subsampling=0
        )


if __name__ == "__main__":
    main()
