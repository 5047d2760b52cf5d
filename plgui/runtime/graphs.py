"""CUDA graphs. A search's step is hundreds of small kernels, which a GPU runs faster than Python launches them."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache, wraps

import torch
from torch import Tensor

Function = Callable[..., Tensor]

RECORD_AT = 3
"""The call, with one set of shapes, at which it is recorded. That costs about two calls."""
MOST_GRAPHS = 4
"""For one function. Each keeps its working memory."""
TOLERANCE = 0.01
"""Of a replay against a plain call, as a share of the result's norm."""

_lock, _stores = threading.Lock(), list[dict[Hashable, Function]]()


def forget_graphs() -> None:
    """Each holds its working memory."""
    with _lock:
        for graphs in _stores:
            graphs.clear()


def replayed(function: Function) -> Function:
    """For a function of tensors alone that never waits for the device. Off CUDA, it is simply called.

    A graph is used only once it has given the same result as the function.
    """
    calls, graphs = Counter[Hashable](), dict[Hashable, Function]()
    _stores.append(graphs)

    @wraps(function)
    def call(*tensors: Tensor) -> Tensor:
        if not _can_record(tensors[0]):
            return function(*tensors)
        shapes = tuple((tensor.shape, tensor.dtype, tensor.device) for tensor in tensors)
        with _lock:
            if shapes in graphs:
                return graphs[shapes](*tensors)
            result = function(*tensors)
            calls[shapes] += 1
            if calls[shapes] >= RECORD_AT:
                del calls[shapes]
                if len(graphs) == MOST_GRAPHS:
                    del graphs[next(iter(graphs))]
                graphs[shapes] = _proven(function, tensors, result)
            return result

    return call


def _proven(function: Function, tensors: Sequence[Tensor], expected: Tensor) -> Function:
    """The function's graph if that works, or else the function."""
    # Recorded on other values, a graph that has some of them built in fails the comparison.
    inputs = [torch.ones_like(tensor) for tensor in tensors]

    def replay(*tensors: Tensor) -> Tensor:
        for place, tensor in zip(inputs, tensors, strict=True):
            place.copy_(tensor)
        launch()
        return output.clone()

    try:
        launch, output = _recorded(lambda: function(*inputs))
        if (replay(*tensors) - expected).norm() <= TOLERANCE * expected.norm():
            return replay
    except RuntimeError:
        logging.getLogger(__name__).info("No CUDA graph could be recorded", exc_info=True)
    return function


def _can_record(tensor: Tensor) -> bool:
    return tensor.is_cuda and torch.is_inference_mode_enabled()


def _recorded(work: Callable[[], Tensor]) -> tuple[Callable[[], None], Tensor]:
    """What runs the work again, and where its result then lies."""
    graph, stream = torch.cuda.CUDAGraph(), _stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        work()  # The libraries set up their workspaces for each stream.
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        output = work()
    return graph.replay, output


@cache
def _stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()
