"""How LLVM optimises an entry and lays it out. Neither changes what it computes."""

from functools import cache
from typing import Any

from llvmlite import binding as llvm
from numba.core import config
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen


class OptimisedOnce(JITCodeLibrary):  # type: ignore[misc]
    """Numba's first round of optimising is there to remove reference counts, and we have none."""

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.slp_vectorization = tuning.loop_vectorization = True
        # Most loops run over a few players, so preparing for long ones costs more than it saves.
        tuning.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        llvm.set_option("", "-unroll-runtime=false")
        try:
            builder.getModulePassManager().run(self._final_module, builder)
        finally:
            llvm.set_option("", "-unroll-runtime=true")


class _Compact(JITCPUCodegen):  # type: ignore[misc]
    """With its constants beside the code, an entry need not load a whole address to read each."""

    def _customize_tm_options(self, options: dict[str, Any]) -> None:
        super()._customize_tm_options(options)
        if llvm.get_process_triple().startswith("x86_64"):
            options |= {"codemodel": "small", "reloc": "pic"}

    def _init(self, module: Any) -> None:
        """Only llvmlite's memory manager is sure to keep them within reach."""
        theirs, config.USE_LLVMLITE_MEMORY_MANAGER = config.USE_LLVMLITE_MEMORY_MANAGER, True
        try:
            super()._init(module)
        finally:
            config.USE_LLVMLITE_MEMORY_MANAGER = theirs


@cache
def entry_codegen() -> Any:
    return _Compact("keepaway")
