import random
import shutil
import subprocess
from io import BytesIO
from xml.etree import ElementTree

import dng
import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile
from helpers import scene, shown
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

import plgui
from plgui.export.options import COLOUR_SPACES, Options, Target
from plgui.export.tags import Tags
from plgui.photo import colour, metadata, srgb
from plgui.photo.exif import tag_text
from plgui.photo.model import block_means
from plgui.photo.mosaic import BAYER
from plgui.photo.reading import read_photo

LIGHT = 0.55 * scene("coffee")[:96, 200:344]
PIXELS = (255 * srgb.encode(LIGHT)).round().astype(np.uint8)
KEYWORDS = "夜", "<b>R&D</b>", 'a "quote"'
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/" xmp:Rating="4"
 xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="47,36.5N"><dc:subject><rdf:Bag><rdf:li>夜</rdf:li>
<rdf:li>&lt;b>R&amp;D&lt;/b></rdf:li><rdf:li>a "quote"</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
SHOOTING = {
    Base.ExposureTime: IFDRational(1, 8),
    Base.FNumber: IFDRational(28, 10),
    Base.ISOSpeedRatings: 6400,
    Base.ExposureBiasValue: IFDRational(-2, 3),
    Base.LensModel: tag_text("Voigtländer 35mm"),
    Base.DateTimeOriginal: "2020:02:03 22:05:06",
}


def exif_block():
    exif = Image.Exif()
    exif.update({Base.Make: "Maker", Base.Model: "Model 1", Base.Orientation: 6, Base.Copyright: "© Åsa".encode()})
    exif[IFD.Exif] = {**SHOOTING, Base.BodySerialNumber: "SERIAL99", Base.MakerNote: b"SECRET NOTE"}
    exif[IFD.GPSInfo] = {1: "N", 2: (47.0, 36.0, 30.0)}
    return exif.tobytes().replace(b"Voigtl??nder", "Voigtländer".encode())  # Pillow writes only ASCII.


def export(source, target, **keywords):
    return plgui.deblur(source, denoise_only=True, output=target, **keywords).image


def tags_of(path):
    """EXIF and XMP, as Pillow reads them."""
    if path.suffix in {".png", ".jpg"}:
        with Image.open(path) as image:
            return image.getexif(), image.info["xmp"]
    exif = Image.Exif()
    exif.load(path.read_bytes())
    return exif, exif[Base.XMLPacket]


@pytest.fixture
def tagged(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "in.jpeg", exif=exif_block(), xmp=XMP.encode(), quality=98)
    return tmp_path / "in.jpeg"


@pytest.mark.parametrize("name", ["out.png", "out.tif", "out.jpg", "out.dng"])
def test_the_shooting_data_is_carried_over_but_nothing_private(tmp_path, tagged, name):
    export(tagged, tmp_path / name)
    exif, packet = tags_of(tmp_path / name)
    assert (exif[Base.Model], exif[Base.Orientation]) == ("Model 1", 1)
    assert exif[Base.Copyright].encode("latin-1").decode() == "© Åsa"
    assert {tag: exif.get_ifd(IFD.Exif)[tag] for tag in SHOOTING} == SHOOTING
    description = ElementTree.fromstring(packet)[0][0]
    assert description.get(metadata.XMP + "Rating") == "4"
    assert tuple(item.text for item in description.iter(metadata.RDF + "li")) == KEYWORDS
    assert IFD.GPSInfo not in exif
    assert not [word for word in (b"SERIAL99", b"SECRET", b"GPSL") if word in (tmp_path / name).read_bytes()]
    export(tagged, tmp_path / name, location=True, overwrite=True)
    assert tags_of(tmp_path / name)[0].get_ifd(IFD.GPSInfo)[2] == (47, 36, 30)
    assert read_photo(tmp_path / name).metadata.texts == {"subject": KEYWORDS}


@pytest.mark.parametrize(("name", "bits"), [("a.png", 8), ("a.PNG", 16), ("a.tif", 8), ("a.tiff", 16), ("a.jpg", 8)])
def test_each_kind_holds_the_upright_result(tmp_path, tagged, name, bits):
    result = export(tagged, tmp_path / name, bits=bits)
    pixels = imagecodecs.imread(tmp_path / name)
    assert (pixels.shape, pixels.itemsize) == ((144, 96, 3), bits // 8)
    assert np.abs(pixels / (2**bits - 1) - srgb.encode(result)).mean() < (
        0.008 if "jpg" in name else 0.4 / 2**bits + 1e-5
    )
    with Image.open(tmp_path / name) as image:
        assert "sRGB" in ImageCms.ImageCmsProfile(BytesIO(image.info["icc_profile"])).profile.profile_description


def test_transparency_is_kept_shown_on_white_or_refused(tmp_path):
    alpha = np.linspace(0, 255, 144).astype(np.uint8) * np.ones((96, 1), np.uint8)
    Image.fromarray(np.dstack([PIXELS, alpha])).save(tmp_path / "in.png")
    export(tmp_path / "in.png", tmp_path / "out.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out.tif")[..., 3], alpha * np.uint16(257))
    export(tmp_path / "in.png", tmp_path / "out.jpg")
    assert np.asarray(Image.open(tmp_path / "out.jpg"))[:, 0].min() > 245
    with pytest.raises(plgui.PlguiError, match="transparency"):
        export(tmp_path / "in.png", tmp_path / "out.dng")


@pytest.mark.parametrize("space", ["display-p3", "adobe-rgb", "rec2020", "prophoto"])
def test_a_wide_gamut_picture_keeps_its_colours(tmp_path, space):
    patches = np.kron([[[20, 230, 10], [230, 20, 20]], [[30, 20, 220], [120, 120, 120]]], np.ones((96, 96, 1)))
    Image.fromarray(patches.astype(np.uint8)).save(tmp_path / "in.png", icc_profile=colour.SPACES[space].profile)
    before = shown(tmp_path / "in.png")[48::96, 48::96]
    assert before.min() < -0.03
    for name in ("out.png", "out.tif", "out.jpg"):
        export(tmp_path / "in.png", tmp_path / name)
        np.testing.assert_allclose(shown(tmp_path / name)[48::96, 48::96], before, atol=0.025)
    export(tmp_path / "in.png", tmp_path / "narrow.png", colour_space="srgb")
    np.testing.assert_allclose(shown(tmp_path / "narrow.png")[48::96, 48::96], before.clip(0, 1), atol=0.025)
    assert set(COLOUR_SPACES) == {"auto", *colour.SPACES}


def test_a_linear_dng_develops_like_its_source_under_any_white_balance(tmp_path):
    source, target = tmp_path / "in.dng", tmp_path / "out.dng"
    dng.write(source, LIGHT, BAYER, Orientation=("H", 1, 8), AsShotNeutral=("2I", 3, dng.fractions([0.7, 1, 0.5])))
    export(source, target, exposure=1.5)
    for balance in ({}, {"user_wb": [1.2, 1, 1.1, 1]}, {"use_auto_wb": False}):
        ours, theirs = (block_means(dng.by_libraw(path, **balance), 24) for path in (target, source))
        np.testing.assert_allclose(ours, theirs, atol=0.008)
    with rawpy.imread(str(target)) as raw:
        assert raw.raw_type == rawpy.RawType.Stack
    assert read_photo(target).baseline_exposure == pytest.approx(1.5)
    warmer = export(source, target, exposure=0, warmth=0.6, overwrite=True)
    ratios = block_means(dng.by_libraw(target), 24).mean((0, 1)) / warmer.mean((0, 1))
    np.testing.assert_allclose(ratios, ratios[1], rtol=0.02)


def test_a_grey_picture_makes_a_monochrome_dng(tmp_path):
    dng.write(tmp_path / "in.dng", LIGHT[..., 1:2])
    result = export(tmp_path / "in.dng", tmp_path / "out.dng", exposure=0)
    np.testing.assert_allclose(dng.by_libraw(tmp_path / "out.dng")[..., 0], result.clip(0), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "encoding"), [("in.xmp", "utf-8-sig"), ("in.jpeg.xmp", "utf-16"), ("in.XMP", "utf-8")]
)
def test_a_sidecar_overrides_the_file(tmp_path, tagged, name, encoding):
    (tmp_path / name).write_text(XMP.replace('"4"', '"2"').replace("夜", "night"), encoding, newline="\r\n")
    found = read_photo(tagged).metadata
    assert (found.rating, found.texts["subject"][0], found.main[Base.Make]) == (2, "night", "Maker")


@pytest.mark.parametrize("name", ["out.png", "out.jpg"])
def test_colour_labels_and_hierarchical_keywords_are_carried_over(tmp_path, tagged, name):
    more = """<lr:hierarchicalSubject xmlns:lr="http://ns.adobe.com/lightroom/1.0/"><rdf:Bag><rdf:li>Places|R&amp;D</rdf:li>
    <rdf:li>夜</rdf:li></rdf:Bag></lr:hierarchicalSubject><d:colorlabels xmlns:d="http://darktable.sf.net/"><rdf:Seq>
    <rdf:li>0</rdf:li><rdf:li>3</rdf:li></rdf:Seq></d:colorlabels><dc:subject>"""
    sidecar = XMP.replace("<dc:subject>", more).replace('xmp:Rating="4"', 'xmp:Label="Grün &lt;b>"')
    (tmp_path / "in.xmp").write_text(sidecar, "utf-8")
    export(tagged, tmp_path / name)
    root = ElementTree.fromstring(tags_of(tmp_path / name)[1])
    assert root.findtext(".//{http://ns.adobe.com/xap/1.0/}Label") == "Grün <b>"
    assert [item.text for item in root.findall(".//{*}hierarchicalSubject/{*}Bag/*")] == ["Places|R&D", "夜"]
    assert [item.text for item in root.findall(".//{*}colorlabels/{*}Seq/*")] == ["0", "3"]


def test_a_jpeg_file_has_the_tags_that_exif_requires(tmp_path, tagged):
    export(tagged, tmp_path / "out.jpg", location=True)
    exif = tags_of(tmp_path / "out.jpg")[0]
    assert [exif.get_ifd(IFD.Exif)[tag] for tag in (Base.ExifImageWidth, Base.ExifImageHeight)] == [96, 144]
    assert {Base.ComponentsConfiguration, Base.FlashPixVersion} <= exif.get_ifd(IFD.Exif).keys()
    assert exif[Base.YCbCrPositioning] == 1
    if shutil.which("exiftool"):
        report = subprocess.check_output(["exiftool", "-validate", "-warning", "-a", "-s3", tmp_path / "out.jpg"])
        assert report.strip() == b"OK"


def test_keywords_are_read_from_iptc_and_from_windows(tmp_path):
    records = b"\x1c\x01\x5a\0\3\x1b%G" + b"".join(b"\x1c\x02\x19\0\3" + word.encode() for word in ("夜", "sea"))
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, photometric="rgb", extratags=[(33723, 7, len(records), records)])
    exif = Image.Exif()
    exif.update({Base.XPKeywords: "夜;sea\0".encode("utf-16-le"), Base.Rating: 3})
    Image.fromarray(PIXELS).save(tmp_path / "a.jpg", exif=exif)
    assert [read_photo(tmp_path / name).metadata.texts for name in ("a.tif", "a.jpg")] == 2 * [
        {"subject": ("夜", "sea")}
    ]
    assert read_photo(tmp_path / "a.jpg").metadata.rating == 3


def test_whatever_is_read_from_damaged_metadata_can_be_written(tmp_path):
    rng, target, kept = random.Random(0), Target(tmp_path / "a.png", None, options=Options(location=True)), 0
    for _ in range(300):
        exif, packet = bytearray(exif_block()), bytearray(XMP.encode())
        for data in (exif, exif, exif, packet):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 5, 7, 12, 60, 255, rng.randrange(256)])
        found = metadata.of_packet(bytes(packet)).over(metadata.of_exif_block(bytes(exif)))
        tags = Tags.of(found, target, True, (144, 96))
        assert metadata.of_exif_block(tags.exif).main.keys() >= found.main.keys() - {
            Base.Make,
            Base.Model,
            Base.Copyright,
        }
        assert metadata.of_packet(tags.xmp).rating == found.rating
        kept += len(found.exif) > 3
    assert kept > 150


def test_an_array_that_never_clipped_makes_a_dng(tmp_path):
    result = export(3 * LIGHT, tmp_path / "out.dng")
    gain = 2 ** read_photo(tmp_path / "out.dng").baseline_exposure
    assert np.abs(gain * dng.by_libraw(tmp_path / "out.dng") - result).mean() < 0.002
