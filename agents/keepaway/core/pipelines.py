"""Numba's pipeline, cut down for our kernels."""

from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core import ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass

from keepaway.core.machine_code import OptimisedOnce, entry_codegen

# They serve array expressions, closures and branches on types, which kernels do without.
_NEEDLESS = (
    typed_passes.NopythonRewrites,
    typed_passes.InlineOverloads,
    untyped_passes.InlineClosureLikes,
    untyped_passes.DeadBranchPrune,
    untyped_passes.WithLifting,
    untyped_passes.InlineInlinables,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
)


class _Unlinked(JITCodeLibrary):  # type: ignore[misc]
    """Numba would link, optimise and assemble each kernel with all it calls, at every level."""

    def add_ir_module(self, module: Any) -> None:
        self.add_llvm_module(llvm.parse_assembly(str(module)))  # The entry verifies it.

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def finalize(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"  # Numba would copy the module to do this.
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Callers come first, since the linker drops whatever nothing calls as yet."""
        own, *called = map(
            JITCodeLibrary._get_module_for_linking, reversed(_callees_first(self, {}))
        )
        whole = own.clone()
        for module in called:
            whole.link_in(module, preserve=True)
        return whole


def _callees_first(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    for callee in library._linking_libraries if isinstance(library, _Unlinked) else ():
        if callee not in found:
            _callees_first(callee, found)
    found[library] = None
    return found


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):  # type: ignore[misc]
    """Spares every look-up the test for an index that counts from the end."""

    _name = "unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for place, signature in list(state.calltypes.items()):
            if isinstance(place, ir.SetItem) or getattr(place, "op", "") == "getitem":
                indexed, index, *rest = signature.args
                if isinstance(indexed, types.Array):
                    del state.calltypes[place]
                    state.calltypes[place] = signature.replace(
                        args=(indexed, _unsigned(index), *rest)
                    )
        return False


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple(list(map(_unsigned, index)))
    return types.uintp if isinstance(index, types.Integer) else index


class EntryCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = OptimisedOnce(entry_codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class SubroutineCompiler(Compiler):  # type: ignore[misc]
    """It leaves machine code to the entry that the function ends up in."""

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _Unlinked(context.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        # Numba files compiled code under a built-in function, which for a kernel nothing calls.
        key = object().__sizeof__
        context.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)


class KernelCompiler(SubroutineCompiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.add_pass_after(_UnsignedIndices, typed_passes.NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]
