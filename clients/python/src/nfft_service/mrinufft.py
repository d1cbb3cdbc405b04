"""Importing this module adds the back end `nfft_service` to mri-nufft's `get_operator`."""

from typing import Any

import numpy as np
from mrinufft._array_compat import with_numpy
from mrinufft._utils import proper_trajectory
from mrinufft.operators.base import FourierOperatorBase
from numpy.typing import NDArray

from .client import Client, default_client
from .plan import Plan

Array = NDArray[Any]


class MRINfftService(FourierOperatorBase):  # type: ignore[misc]
    """Takes the arguments of mri-nufft's `finufft` back end, and has its scaling. All coils go in one job.

    `client` defaults to `default_client()`. Further keywords are options of `Client.plan`.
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
        **options: Any,
    ) -> None:
        super().__init__()
        self.shape, self.n_coils, self.n_batchs, self.n_trans = shape, n_coils, n_batchs, n_trans
        self.squeeze_dims = squeeze_dims
        self._client = client or default_client()
        self._options = {"tolerance": eps, **options}
        self._plan = self._plan_for(proper_trajectory(samples, normalize="pi"))
        wants_pipe = density is True or (isinstance(density, str) and density == "pipe")
        self.compute_density({"name": "pipe", "client": self._client} if wants_pipe else density)
        self.compute_smaps(smaps)

    def _plan_for(self, radians: Array) -> Plan:
        self._samples = np.asarray(radians)
        self.dtype = self._samples.dtype
        options: Any = {"precision": "single" if self.dtype == np.float32 else "double", **self._options}
        return self._client.plan(self._samples, self.shape, units="radians", **options)

    def update_samples(self, new_samples: Array, *, unsafe: bool = False) -> None:
        self._plan.close()
        self._plan = self._plan_for(new_samples if unsafe else proper_trajectory(new_samples, normalize="pi"))
        self.compute_density(self._density_method)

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
        images: Array = self._plan.adjoint(kspace * self.density if self.uses_density else kspace)
        return self._finish((images * self.smaps.conj()).sum(1, keepdims=True) if self.uses_sense else images, img)

    def data_consistency(self, image_data: Array, obs_data: Array) -> Array:
        residual = self.op(image_data).reshape(self.ksp_full_shape) - obs_data.reshape(self.ksp_full_shape)
        gradient: Array = self.adj_op(residual)
        return gradient

    def _finish(self, values: Array, out: Array | None) -> Array:
        scaled = np.asarray(values / float(self.norm_factor), self.cpx_dtype)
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
        """The service's `density`, which picks its own grid and so has no use for `osf`."""
        operator = cls(kspace_loc, volume_shape, **options)
        with operator._plan as plan:
            weights = np.asarray(plan.density(iterations=max_iter), operator.dtype)
            if normalize:
                flat = np.ones(volume_shape, operator.cpx_dtype)
                weights /= np.abs(operator.adj_op(weights * operator.op(flat))).mean()
        return weights
