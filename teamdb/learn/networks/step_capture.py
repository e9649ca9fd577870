"""Making a training step quick: 16-bit floats, and recording it once to replay it without stacking and autograd.

This is the only module that uses parts of PyTorch that are not public. `benchmarks/internals.py` measures what each
of those gains.
"""

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor

# A process can record one graph at a time, and each GPU has a thread.
_RECORDING = threading.Lock()
# Tracing takes about as long as it saves in this many steps.
_WORTH_TRACING = 150
_MOST_TRACES = 16

_traces: dict[Hashable, Callable[..., Tensor]] = {}
_planned_steps: Counter[Hashable] = Counter()


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in it. Elsewhere it is emulated, which is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return torch.cpu._is_avx512_bf16_supported()


def compiled(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    from torch import _inductor

    # With these two on, as they are by default, an epoch takes a quarter longer.
    unwanted = {"loop_ordering_after_fusion", "triton.mix_order_reduction"}.intersection(_inductor.list_options())
    return torch.compile(function, dynamic=False, options=dict.fromkeys(unwanted, False))


def on_gpu(function: Callable[..., Tensor], *examples: Tensor) -> Callable[..., Tensor]:
    """`function` for arguments shaped like `examples`. Its kernels are replayed as a CUDA graph.

    It must run the same operations on every call. Each call overwrites the result of the last.
    """
    graph = torch.cuda.CUDAGraph()
    inputs = [example.clone() for example in examples]
    with _RECORDING, torch.cuda.device(examples[0].device):
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            # Libraries set themselves up on their first call, which cannot be recorded.
            function(*inputs)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            result = function(*inputs)

    def replay(*arguments: Tensor) -> Tensor:
        for recorded_input, argument in zip(inputs, arguments, strict=True):
            recorded_input.copy_(argument)
        graph.replay()
        return result

    return replay


def on_cpu(function: Callable[..., Tensor], *examples: Tensor, key: Hashable, steps: int) -> Callable[..., Tensor]:
    """`function` for `steps` calls with arguments shaped like `examples`, as a flat list of operations if that pays.

    Those operations may depend on nothing but `key` and the shapes, since later stacks use them again.
    """
    key = key, *((example.shape, example.stride()) for example in examples)
    with _RECORDING:
        _planned_steps[key] += steps
        if key not in _traces and _planned_steps[key] >= _WORTH_TRACING:
            if len(_traces) == _MOST_TRACES:
                oldest = next(iter(_traces))
                del _traces[oldest]
            _traces[key] = _traced(function, examples)
        return _traces.get(key, function)


def _traced(function: Callable[..., Tensor], examples: tuple[Tensor, ...]) -> Callable[..., Tensor]:
    from torch.fx.experimental.proxy_tensor import make_fx

    # What the function caches on its first call then enters the trace as a constant.
    function(*examples)
    module = make_fx(lambda *tensors: function(*tensors), tracing_mode="fake", _allow_non_fake_inputs=True)(*examples)
    quicker = {torch.ops.aten.relu_.default: _relu_, torch.ops.aten.threshold_backward.default: _relu_backward}
    for node in module.graph.nodes:
        node.target = quicker.get(node.target, node.target)
        node.meta = {}
    module.recompile()
    return torch.inference_mode()(module.forward)


def _relu_(h: Tensor) -> Tensor:
    _signs(h).clamp_min_(0)
    return h


def _relu_backward(gradient: Tensor, h: Tensor, zero: Any) -> Tensor:
    return torch.ops.aten.threshold_backward(_signs(gradient), _signs(h), zero).view(gradient.dtype)


def _signs(h: Tensor) -> Tensor:
    """A CPU widens each bfloat16 to compare it. Read as an integer it has the same sign, and needs no widening."""
    return h.view(torch.int16) if h.dtype == torch.bfloat16 else h
