"""Moving pictures between planes, which FFTs want, and interleaved channels, which convolutions want."""

import cv2
import torch
from torch import Tensor
from torch.nn.functional import pixel_shuffle

FEWEST_VALUES = 100_000
"""With more, OpenCV's transposition is about three times as quick as torch's."""


def interleaved(planes: Tensor) -> Tensor:
    """(batch, channels, H, W), stored channels-last."""
    if planes.is_contiguous(memory_format=torch.channels_last) or not _suits_opencv(planes):
        return planes.contiguous(memory_format=torch.channels_last)
    return _transposed(planes.flatten(2)).unflatten(1, planes.shape[2:]).permute(0, 3, 1, 2)


def planar(features: Tensor) -> Tensor:
    """The reverse."""
    if features.is_contiguous() or not _suits_opencv(features):
        return features.contiguous()
    return _transposed(features.permute(0, 2, 3, 1).flatten(1, 2)).view(features.shape)


def unpacked(features: Tensor) -> Tensor:
    """From channels-last (batch, 4 planes, H, W) to float32 (batch, planes, 2 H, 2 W), by a pixel shuffle."""
    if not (features.is_contiguous(memory_format=torch.channels_last) and _suits_opencv(features)):
        return pixel_shuffle(features.contiguous(), 2).float()
    # Each two pixels that end up side by side are moved as one number.
    pairs = features.permute(0, 2, 3, 1).view(torch.int32 if features.itemsize == 2 else torch.int64)
    return pairs.unflatten(3, (-1, 2)).permute(0, 3, 1, 4, 2).flatten(2, 3).contiguous().view(features.dtype).float()


def _suits_opencv(values: Tensor) -> bool:
    return values.is_cpu and not values.requires_grad and values.numel() >= FEWEST_VALUES


def _transposed(matrices: Tensor) -> Tensor:
    bits = matrices.contiguous().view(torch.int16 if matrices.itemsize == 2 else torch.int32)
    turned = bits.new_empty(bits.mT.shape)
    for source, target in zip(bits.numpy(), turned.numpy(), strict=True):
        cv2.transpose(source, target)
    return turned.view(matrices.dtype)
