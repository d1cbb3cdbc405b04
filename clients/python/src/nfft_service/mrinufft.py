"""Importing this module adds the back end `nfft_service` to mri-nufft's `get_operator`."""

import functools
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from mrinufft._array_compat import _array_to_numpy, with_numpy
from mrinufft._utils import proper_trajectory
from mrinufft.operators.base import FourierOperatorBase, power_method
from numpy.typing import NDArray

from .client import Client, default_client
from .finufft_options import sign_for, split_options, tolerance_for
from .quantities import array_of, measure
from .units import in_radians
from .watched import WatchedArray, is_same

Array = NDArray[Any]


class _BackendName(str):
    """Equals the back end's name, and leads mri-nufft's `get_operator` to operators on one client.

    To estimate maps or weights, mri-nufft builds further operators from nothing but an operator's `backend`. So do its
    wrappers, such as the off-resonance correction, whose methods we cannot override.
    """

    client: Client

    def lower(self) -> str:
        """`get_operator` looks up what this returns."""
        name = f"{self}:{id(self)}"
        if name not in FourierOperatorBase.interfaces:
            build: Any = functools.partial(MRINfftService, client=self.client)
            build.pipe = functools.partial(MRINfftService.pipe, client=self.client)
            FourierOperatorBase.interfaces[name] = (True, build)
            weakref.finalize(self, FourierOperatorBase.interfaces.pop, name)
        return name


def _gram_by_transforms(operator: Any, data: Array, img: Array | None = None, toeplitz: bool = True) -> Any:
    return operator.adj_op(operator.op(data), *[img] * (img is not None))


# A wrapper, such as the off-resonance correction, hands what it lacks to the operator within. Without a `gram_op` of
# its own it would give ours, which knows nothing of the correction.
if not hasattr(FourierOperatorBase, "gram_op"):
    FourierOperatorBase.gram_op = _gram_by_transforms


class _Scan(NamedTuple):
    """K-space and its `adj_op`, with the plan, maps and weights that gave it."""

    sources: tuple[object, ...]
    kspace: Array
    image: Array


class MRINfftService(FourierOperatorBase):  # type: ignore[misc]
    """Takes the arguments of mri-nufft's `finufft` back end, and has its scaling. All coils go in one call.

    The trajectory, the maps and the density stay on the worker's device, and travel again only when they change.
    `client` defaults to `default_client()`. Keywords that are not FINUFFT's are options of `Client.plan`.
    """

    backend = "nfft_service"
    available = True
    autograd_available = True

    def __init__(
        self,
        samples: Array,
        shape: tuple[int, ...],
        density: Any = False,
        n_coils: int = 1,
        n_batchs: int = 1,
        n_trans: int = 1,
        smaps: Any = None,
        squeeze_dims: bool = True,
        eps: float = 1e-6,
        client: Client | None = None,
        isign: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.shape, self.n_coils, self.n_batchs, self.n_trans = shape, n_coils, n_batchs, n_trans
        self.squeeze_dims = squeeze_dims
        self._client = client or default_client()
        self.backend = name = _BackendName(type(self).backend)
        name.client = self._client
        mode_order, options = split_options(options)
        self._eps, self._isign = eps, isign
        self._options = {"mode_order": mode_order, "sign": sign_for(isign, -1), **options}
        self._maps, self._weights = WatchedArray(self._client), WatchedArray(self._client)
        self._last_scan: _Scan | None = None
        self._is_conjugated = False
        self._make_plans(samples, in_radians_already=False)
        self.compute_density(density)
        self.compute_smaps(smaps)

    def _make_plans(self, samples: Array, *, in_radians_already: bool) -> None:
        measured = measure("samples", _array_to_numpy(samples))
        self._samples = in_radians(measured)
        if not in_radians_already:
            self._samples = proper_trajectory(self._samples, normalize="pi" if measured.unit is None else None)
        self.dtype = self._samples.dtype
        options: Any = {"precision": "single" if self.dtype == np.float32 else "double", **self._options}
        if "tolerance" not in options and "window" not in options:
            options["tolerance"] = tolerance_for(self._eps, options["precision"])
        self._plan = self._adjoint_plan = self._client.plan(self._samples, self.shape, units="radians", **options)
        # mri-nufft gives a stated `isign` to both directions, so its `adj_op` then has the sign of its `op`.
        if self._isign is not None:
            self._adjoint_plan = self._plan._with_options(sign=-options["sign"])

    def update_samples(self, new_samples: Array, *, unsafe: bool = False) -> None:
        old = self._plan
        self._make_plans(new_samples, in_radians_already=unsafe)
        old.close()
        self.compute_density(self._density_method)

    def compute_density(self, method: Any = None) -> None:
        # Given the bare name, mri-nufft would turn to its gpuNUFFT back end.
        super().compute_density(True if isinstance(method, str) and method == "pipe" else method)

    @with_numpy  # type: ignore[untyped-decorator]
    def op(self, data: Array, ksp: Array | None = None) -> Array:
        """Images to k-space."""
        self.check_shape(image=data, ksp=ksp)
        images, maps = self._images(data), self._resident_maps()
        if self._is_conjugated:
            return self._finish(self._plan.forward(images.conj(), sensitivities=maps).conj(), ksp)
        return self._finish(self._plan.forward(images, sensitivities=maps), ksp)

    @with_numpy  # type: ignore[untyped-decorator]
    def adj_op(self, coeffs: Array, img: Array | None = None) -> Array:
        """K-space to images."""
        self.check_shape(image=img, ksp=coeffs)
        images = self._adjoint_plan.adjoint(coeffs.reshape(self.ksp_full_shape), **self._residents())
        return self._finish(images.reshape(self.img_full_shape), img)

    @with_numpy  # type: ignore[untyped-decorator]
    def gram_op(self, data: Array, img: Array | None = None, toeplitz: bool = True) -> Array:
        """`adj_op` after `op`, in one call. The service decides on Toeplitz's form, whatever `toeplitz` says."""
        self.check_shape(image=data)
        return self._gram(data, img, self._residents())

    @with_numpy  # type: ignore[untyped-decorator]
    def data_consistency(self, image_data: Array, obs_data: Array) -> Array:
        """`gram_op` of the image less `adj_op` of the scan, which is kept, so a solver's steps move only images."""
        self.check_shape(image=image_data, ksp=obs_data)
        kspace, residents = array_of("obs_data", obs_data).reshape(self.ksp_full_shape), self._residents()
        sources, last = (self._plan, *residents.values()), self._last_scan
        if last is None or last.sources != sources or not is_same(last.kspace, kspace):
            last = self._last_scan = _Scan(sources, kspace.copy(), self.adj_op(kspace).reshape(self.img_full_shape))
        gradient = self._gram(image_data, None, residents)
        gradient -= last.image.reshape(gradient.shape)
        return gradient

    def get_lipschitz_cst(self, max_iter: int = 10) -> Any:
        """As in mri-nufft, that of one coil without a map."""
        if self._isign is not None:
            return super().get_lipschitz_cst(max_iter)
        weights, scale = self._resident_weights(), float(self.norm_factor) ** -2
        start = np.random.random(self.shape).astype(self.cpx_dtype)
        return power_method(max_iter, lambda image: scale * self._plan.normal(image, weights=weights), x=start)[0]

    @contextmanager
    def grad_traj_plan(self) -> Iterator[None]:
        """For the gradient in the trajectory, mri-nufft wants an `op` with the other sign and the maps' conjugates."""
        self._is_conjugated = True
        try:
            yield
        finally:
            self._is_conjugated = False

    def _gram(self, data: Array, out: Array | None, residents: dict[str, Any]) -> Array:
        if self._isign is not None:
            return np.asarray(_gram_by_transforms(self, data, out))
        images = self._plan.normal(self._images(data), **residents)
        return self._finish(images.reshape(self.img_full_shape), out, transforms=2)

    def _images(self, data: Array) -> Array:
        """With maps, the service takes no axis of coils."""
        images = data.reshape(self.img_full_shape)
        return images[:, 0] if self.uses_sense else images

    def _residents(self) -> dict[str, Any]:
        return {"sensitivities": self._resident_maps(), "weights": self._resident_weights()}

    def _resident_maps(self) -> Any:
        return self._maps.resident(array_of("smaps", self.smaps)) if self.uses_sense else None

    def _resident_weights(self) -> Any:
        if not self.uses_density:
            return None
        weights = array_of("density", _array_to_numpy(self.density)).reshape(-1)
        # The `finufft` back end gives its real weights a complex type.
        return self._weights.resident(weights if weights.imag.any() else weights.real)

    def _finish(self, values: Array, out: Array | None, *, transforms: int = 1) -> Array:
        """Scales `values` in place, so they must be this call's own."""
        values *= float(self.norm_factor) ** -transforms
        scaled = np.asarray(values, self.cpx_dtype)
        if out is not None:
            out[...] = scaled.reshape(out.shape)
        return np.asarray(self._safe_squeeze(scaled))

    @classmethod
    def pipe(
        cls,
        kspace_loc: Array,
        volume_shape: tuple[int, ...],
        max_iter: int | None = None,
        osf: float = 2,
        normalize: bool = True,
        **options: Any,
    ) -> Array:
        """The service's `density`, which picks its own grid and so has no use for `osf`.

        `normalize` scales it as mri-nufft does: `adj_op` after `op` then keeps the mean magnitude of a flat image.
        """
        operator = cls(kspace_loc, volume_shape, **options)
        with operator._plan as plan:
            weights = np.asarray(plan.density(iterations=max_iter), operator.dtype)
            if normalize:
                flat = np.ones(volume_shape, operator.cpx_dtype)
                weights /= np.abs(operator.adj_op(weights * operator.op(flat))).mean()
        return weights
