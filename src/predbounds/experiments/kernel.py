"""The Jupyter kernel in which `reproduce` runs a notebook."""

from subprocess import DEVNULL
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from papermill.translators import PythonTranslator, papermill_translators


class OwnKernel(AsyncKernelManager):
    """This very Python, whatever kernels are registered. Its tracebacks go into the notebook, not to the terminal."""

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])  # which leaves only ipykernel's own "python3"
        await super().start_kernel(**options, stderr=DEVNULL)


class _Literals(PythonTranslator):
    """papermill's own translator would turn a tuple into text."""

    translate = staticmethod(repr)


papermill_translators.register("python3", _Literals)
