"""Arrays in GPU memory."""

from typing import Any, NoReturn

from headrace import _core

_LEGACY_STREAM = 1


class DeviceArray:
    """Numbers on a GPU. ``torch.from_dlpack`` and its like take them without a copy."""

    __slots__ = ("_tensor",)

    def __init__(self, tensor: _core.Tensor) -> None:
        self._tensor = tensor

    @property
    def shape(self) -> tuple[int, ...]:
        return self._tensor.shape

    @property
    def dtype(self) -> Any:
        return self._tensor.dtype

    @property
    def device(self) -> str:
        """Such as ``"cuda:0"``."""
        return self._tensor.device

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar has no length")
        return self.shape[0]

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Work queued on ``stream`` from now on sees the values, and reuse waits for it."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError(f"this array can only be shared, on {self.device}")
        return self._tensor.dlpack(_LEGACY_STREAM if stream is None else stream)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._tensor.dlpack_device()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError(
            f'this array is on {self.device}: use torch.from_dlpack, or end the plan with to("cpu")'
        )

    def __repr__(self) -> str:
        return f"<DeviceArray {self.dtype}{list(self.shape)} on {self.device}>"
