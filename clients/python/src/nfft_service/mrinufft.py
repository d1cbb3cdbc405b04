"""Importing this module adds the back end `nfft_service` to mri-nufft's `get_operator`."""

import functools
import weakref
from typing import Any

import numpy as np
from mrinufft._array_compat import _array_to_numpy, with_numpy
from mrinufft._utils import proper_trajectory
from mrinufft.operators.base import FourierOperatorBase
from numpy.typing import NDArray

from .client import Client, default_client
from .finufft_options import sign_for, split_options, tolerance_for
from .plan import Plan
from .quantities import measure
from .units import in_radians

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


class MRINfftService(FourierOperatorBase):  # type: ignore[misc]
    """Takes the arguments of mri-nufft's `finufft` back end, and has its scaling. All coils go in one call.

    `client` defaults to `default_client()`. Keywords that are not FINUFFT's are options of `Client.plan`.
    """

    backend = "nfft_service"
    available = True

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
        self._plan = self._plan_for(samples, in_radians_already=False)
        self.compute_density(density)
        self.compute_smaps(smaps)

    def _plan_for(self, samples: Array, *, in_radians_already: bool) -> Plan:
        measured = measure("samples", _array_to_numpy(samples))
        self._samples = in_radians(measured)
        if not in_radians_already:
            self._samples = proper_trajectory(self._samples, normalize="pi" if measured.unit is None else None)
        self.dtype = self._samples.dtype
        options: Any = {"precision": "single" if self.dtype == np.float32 else "double", **self._options}
        if "tolerance" not in options and "window" not in options:
            options["tolerance"] = tolerance_for(self._eps, options["precision"])
        return self._client.plan(self._samples, self.shape, units="radians", **options)

    def update_samples(self, new_samples: Array, *, unsafe: bool = False) -> None:
        old, self._plan = self._plan, self._plan_for(new_samples, in_radians_already=unsafe)
        old.close()
        self.compute_density(self._density_method)

    def compute_density(self, method: Any = None) -> None:
        # Given the bare name, mri-nufft would turn to its gpuNUFFT back end.
        super().compute_density(True if isinstance(method, str) and method == "pipe" else method)

    @with_numpy  # type: ignore[untyped-decorator]
    def op(self, data: Array, ksp: Array | None = None) -> Array:
        """Images to k-space."""
        self.check_shape(image=data, ksp=ksp)
        images = data.reshape(self.img_full_shape)
        return self._finish(self._plan.forward(images * self.smaps if self.uses_sense else images), ksp)

    @with_numpy  # type: ignore[untyped-decorator]
    def adj_op(self, coeffs: Array, img: Array | None = None) -> Array:
        """K-space to images."""
        self.check_shape(image=img, ksp=coeffs)
        kspace = coeffs.reshape(self.ksp_full_shape)
        kspace = kspace * self.density if self.uses_density else kspace
        # mri-nufft gives a stated `isign` to both directions, so its `adj_op` then has the sign of its `op`.
        images: Array = self._plan.adjoint(kspace) if self._isign is None else self._plan.adjoint(kspace.conj()).conj()
        return self._finish((images * self.smaps.conj()).sum(1, keepdims=True) if self.uses_sense else images, img)

    def data_consistency(self, image_data: Array, obs_data: Array) -> Array:
        residual = self.op(image_data).reshape(self.ksp_full_shape) - obs_data.reshape(self.ksp_full_shape)
        gradient: Array = self.adj_op(residual)
        return gradient

    def _finish(self, values: Array, out: Array | None) -> Array:
        """Scales `values` in place, so they must be this call's own."""
        values /= float(self.norm_factor)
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
