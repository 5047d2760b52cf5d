import imagecodecs
import numpy as np
import pytest
from helpers import PATH
from PIL import Image

from plgui import PlguiError
from plgui.photo import srgb
from plgui.shake.kernel_files import read_kernel, write_kernel
from plgui.shake.renderer import kernel_of

KERNEL = kernel_of(PATH, 0.8)


def overlap(first, second):
    """The light that two centred kernels share."""
    first, second = (np.pad(kernel, (61 - len(kernel)) // 2) for kernel in (first, second))
    return np.minimum(first, second).sum()


@pytest.mark.parametrize("name", ["k.npy", "k.png", "K.PNG"])
def test_a_kernel_comes_back_as_it_was(tmp_path, name):
    write_kernel(tmp_path / name, KERNEL)
    shake = read_kernel(tmp_path / name)
    np.testing.assert_allclose(shake.kernel, KERNEL, atol=1e-6)
    assert shake.uncertainty == 0


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "LA"])
def test_a_png_kernel_that_an_editor_saved_again_is_the_same(tmp_path, mode):
    Image.fromarray((255 * KERNEL / KERNEL.max()).round().astype(np.uint8)).convert(mode).save(tmp_path / "k.png")
    assert overlap(read_kernel(tmp_path / "k.png").kernel, KERNEL) > 0.99


@pytest.mark.parametrize(
    "kernel",
    [np.ones((9, 9)), np.ones((1, 8)), np.eye(12), np.outer(*[np.exp(-(np.linspace(-2, 2, 15) ** 2) / 2)] * 2)],
)
def test_a_clean_kernel_of_any_shape_is_only_scaled_and_made_odd(tmp_path, kernel):
    np.save(tmp_path / "k.npy", kernel)
    read = read_kernel(tmp_path / "k.npy").kernel
    np.testing.assert_allclose(read[: kernel.shape[0], : kernel.shape[1]], kernel / kernel.sum(), rtol=1e-6)
    assert (np.array(read.shape) // 2 == np.array(kernel.shape) // 2).all()


@pytest.mark.parametrize("name", ["lamp.npy", "lamp.png"])
def test_a_cropped_lamp_loses_its_background_and_is_centred(tmp_path, name):
    light = 0.05 + 0.8 * np.pad(KERNEL / KERNEL.max(), ((4, 21), (17, 6)))
    light += np.random.default_rng(0).normal(0, 0.004, light.shape)
    np.save(tmp_path / "lamp.npy", light)
    Image.fromarray((255 * srgb.encode(light)).astype(np.uint8)).convert("RGB").save(tmp_path / "lamp.png")
    assert overlap(read_kernel(tmp_path / name).kernel, KERNEL) > 0.9


def test_bad_pictures_are_refused(tmp_path):
    Image.new("L", (4000, 3000)).save(tmp_path / "large.png")
    Image.new("L", (9, 9)).save(tmp_path / "black.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "black.png").read_bytes()[:45])
    for name, cause in (("large", "511"), ("black", "positive sum"), ("cut", "not a whole PNG"), ("none", "No such")):
        with pytest.raises(PlguiError, match=cause):
            read_kernel(tmp_path / f"{name}.png")


RESAVERS = {
    "16-bit RGB": lambda path, deep: path.write_bytes(imagecodecs.png_encode(np.dstack([deep] * 3))),
    "16-bit with alpha": lambda path, deep: path.write_bytes(
        imagecodecs.png_encode(np.dstack([deep, 0 * deep + 65535]))
    ),
    "big-endian, by columns": lambda path, deep: np.copyto(
        np.lib.format.open_memmap(path, "w+", ">f8", deep.shape, True), deep
    ),
}


@pytest.mark.parametrize("kind", RESAVERS)
@pytest.mark.parametrize("name", ["k.PNG", "k.npy"])
def test_a_kernel_is_the_same_however_it_was_saved_again_or_named(tmp_path, kind, name):
    kernel = kernel_of(PATH)
    RESAVERS[kind](tmp_path / name, (65535 * kernel / kernel.max()).round().astype(np.uint16))
    np.testing.assert_allclose(read_kernel(tmp_path / name).kernel, kernel, atol=1e-6)
