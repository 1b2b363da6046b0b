"""A Numba number type that holds a register of bins, for one frame or for a tile of frames.

Vectors add, multiply and divide like float32 or complex64 scalars, and mix with Python numbers.
A one-frame vector repeats across a tile. LLVM maps them to the CPU's own vector registers.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, codegen, config, types
from numba.extending import lower_builtin, models, register_model, type_callable, typeof_impl

_FEATURES = vars(config)["CPU_FEATURES"] or codegen.get_host_cpu_features()

BLOCK = 16  # arrays are padded to whole blocks of this many bins, on any CPU
LANES = BLOCK if "+avx512f" in _FEATURES else 8  # bins in a vector, so that a tile fits registers
TILE = 4  # frames in a tile: enough independent sums to hide the latency of a multiply-add

Vector = Any  # in annotations: a value of a `VectorType`, which exists only in compiled code
Frame = list[ir.Value]  # the registers of one frame: [real] or [real, imaginary]

FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ("contract", "reassoc", "nsz")


class VectorType(types.Type):
    """`frames` × `parts` registers, where `parts` is 1 for real and 2 for complex numbers."""

    def __init__(self, frames: int, parts: int) -> None:
        self.frames, self.parts = frames, parts
        super().__init__(f"Vector({frames}, {parts})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.ArrayType(FLOATS, kind.frames * kind.parts))


@typeof_impl.register(VectorType)
def _typeof_kind(kind: VectorType, _: Any) -> types.Type:
    return types.TypeRef(kind)


REAL, COMPLEX = VectorType(1, 1), VectorType(1, 2)
REAL_TILE, COMPLEX_TILE = VectorType(TILE, 1), VectorType(TILE, 2)


def unpack(builder: ir.IRBuilder, kind: VectorType, value: ir.Value) -> list[Frame]:
    return [
        [builder.extract_value(value, t * kind.parts + part) for part in range(kind.parts)]
        for t in range(kind.frames)
    ]


def pack(builder: ir.IRBuilder, frames: list[Frame]) -> ir.Value:
    return cgutils.pack_array(builder, [register for frame in frames for register in frame])


def shuffle(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, order: list[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(order))(order))


def compiled_only(function: Callable[..., Any]) -> Callable[..., Any]:
    """A name for an operation that exists only inside kernels."""

    def name(*_: Any) -> Any:
        raise TypeError(f"{function.__name__} works only in compiled code")

    name.__name__ = name.__qualname__ = function.__name__
    name.__doc__ = function.__doc__
    return name


def _elementwise(*names: Any, parts: int | None = None) -> Callable[..., Any]:
    """Turn `emit(builder, *frames) -> frame` into an operation on vectors and plain numbers."""

    def register(emit: Callable[..., Frame]) -> Callable[..., Any]:
        arity = emit.__code__.co_argcount - 1

        def result(*kinds: Any) -> VectorType | None:
            vectors = [kind for kind in kinds if isinstance(kind, VectorType)]
            allowed = (VectorType, types.Integer, types.Float)
            if not vectors or not all(isinstance(kind, allowed) for kind in kinds):
                return None
            frames = max(vector.frames for vector in vectors)
            return VectorType(frames, parts or max(vector.parts for vector in vectors))

        def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
            def frames_of(kind: Any, value: ir.Value) -> list[Frame]:
                if isinstance(kind, VectorType):
                    return unpack(builder, kind, value)
                number = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(FLOATS(None), number, ir.IntType(32)(0))
                return [[shuffle(builder, first, first, [0] * LANES)]]

            operands = list(map(frames_of, signature.args, values))
            frames = range(signature.return_type.frames)
            return pack(
                builder, [emit(builder, *(x[t % len(x)] for x in operands)) for t in frames]
            )

        typers = (lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c))
        targets = names or (compiled_only(emit),)
        for target in targets:
            type_callable(target)(lambda _: typers[arity - 1])
            lower_builtin(target, VectorType, *[types.Any] * (arity - 1))(lower)
            if arity == 2:
                lower_builtin(target, types.Number, VectorType)(lower)
        return targets[0]

    return register


def _llvm(builder: ir.IRBuilder, name: str, *operands: ir.Value) -> ir.Value:
    signature = ir.FunctionType(FLOATS, [FLOATS] * len(operands))
    name = f"llvm.{name}.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


def _widened(a: Frame, b: Frame) -> list[tuple[ir.Value, ir.Value]]:
    return list(zip([*a, FLOATS(None)], [*b, FLOATS(None)], strict=False))[: max(len(a), len(b))]


def _sum(operation: str, flags: tuple[str, ...]) -> Callable[..., Frame]:
    return lambda builder, a, b: [
        getattr(builder, operation)(x, y, flags=flags) for x, y in _widened(a, b)
    ]


# Only `+=` and `-=` may be regrouped, which turns a sum of products into pure multiply-adds.
# Elsewhere the order of a formula can be what keeps it from cancelling.
_elementwise(operator.add)(_sum("fadd", ("contract",)))
_elementwise(operator.sub)(_sum("fsub", ("contract",)))
_elementwise(operator.iadd)(_sum("fadd", _FLAGS))
_elementwise(operator.isub)(_sum("fsub", _FLAGS))


@_elementwise(operator.mul, operator.imul)
def _multiply(builder: ir.IRBuilder, a: Frame, b: Frame) -> Frame:
    flags = _FLAGS if 2 in (len(a), len(b)) else ("contract",)
    products = [builder.fmul(x, y, flags=flags) for x in a for y in b]
    if len(products) < 4:
        return products
    rr, ri, ir_, ii = products
    return [builder.fsub(rr, ii, flags=_FLAGS), builder.fadd(ri, ir_, flags=_FLAGS)]


@_elementwise(operator.truediv, operator.itruediv)
def _divide(builder: ir.IRBuilder, a: Frame, b: Frame) -> Frame:
    (divisor,) = b
    return [builder.fdiv(x, divisor) for x in a]


@_elementwise(operator.neg)
def _negate(builder: ir.IRBuilder, a: Frame) -> Frame:
    return [builder.fneg(x) for x in a]


@_elementwise(operator.gt, parts=1)
def _greater(builder: ir.IRBuilder, a: Frame, b: Frame) -> Frame:
    return [builder.uitofp(builder.fcmp_ordered(">", *a, *b), FLOATS)]


@_elementwise()
def where(builder: ir.IRBuilder, condition: Frame, a: Frame, b: Frame) -> Frame:
    """`a` in the bins where a comparison holds, `b` in the others."""
    mask = builder.fcmp_ordered("!=", *condition, FLOATS(None))
    return [builder.select(mask, x, y) for x, y in _widened(a, b)]


@_elementwise()
def maximum(builder: ir.IRBuilder, a: Frame, b: Frame) -> Frame:
    """The larger of two real numbers; `b` if `a` is NaN."""
    return [builder.select(builder.fcmp_ordered(">", *a, *b), *a, *b)]


@_elementwise(parts=1)
def real(builder: ir.IRBuilder, a: Frame) -> Frame:
    return a[:1]


@_elementwise(parts=2)
def as_complex(builder: ir.IRBuilder, a: Frame) -> Frame:
    return [*a, FLOATS(None)][:2]


@_elementwise()
def conj(builder: ir.IRBuilder, a: Frame) -> Frame:
    return [a[0], builder.fneg(a[1])]


@_elementwise(parts=1)
def dot(builder: ir.IRBuilder, a: Frame, b: Frame) -> Frame:
    """Re(a* b)."""
    return [
        builder.fadd(*(builder.fmul(x, y, flags=_FLAGS) for x, y in _widened(a, b)), flags=_FLAGS)
    ]


@_elementwise()
def sqrt(builder: ir.IRBuilder, a: Frame) -> Frame:
    return [_llvm(builder, "sqrt", *a)]


@_elementwise()
def exp(builder: ir.IRBuilder, a: Frame) -> Frame:
    """Bin by bin through the C library: keep it out of inner loops."""
    return [_llvm(builder, "exp", *a)]


@_elementwise()
def log(builder: ir.IRBuilder, a: Frame) -> Frame:
    """For positive a = 2^e m with m near 1: e ln 2 + 2 artanh((m − 1) / (m + 1)), to 1e-7."""
    bits = builder.bitcast(a[0], INTEGERS)
    e = builder.ashr(builder.sub(bits, INTEGERS(0x3F3504F3)), INTEGERS(23))  # the bits of √½
    m = builder.bitcast(builder.sub(bits, builder.shl(e, INTEGERS(23))), FLOATS)
    z = builder.fdiv(builder.fsub(m, FLOATS(1.0)), builder.fadd(m, FLOATS(1.0)))
    square, series = builder.fmul(z, z), FLOATS(2 / 7)
    for coefficient in (2 / 5, 2 / 3, 2.0):
        series = _llvm(builder, "fmuladd", series, square, FLOATS(coefficient))
    whole = builder.fmul(builder.sitofp(e, FLOATS), FLOATS(0.6931471805599453))
    return [_llvm(builder, "fmuladd", series, z, whole)]


def _across_frames(operation: str) -> Callable[..., Any]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
            join = partial(getattr(builder, operation), flags=_FLAGS)
            parts = zip(*unpack(builder, signature.args[0], values[0]), strict=True)
            return pack(builder, [[reduce(join, part) for part in parts]])

        name = compiled_only(function)
        type_callable(name)(lambda _: lambda tile: VectorType(1, tile.parts))
        lower_builtin(name, VectorType)(lower)
        return name

    return register


@_across_frames("fadd")
def sum_frames(tile: Vector) -> Vector:
    """The sum over a tile's frames."""


@_across_frames("fmul")
def multiply_frames(tile: Vector) -> Vector:
    """The product over a real tile's frames."""


@compiled_only
def sum_lanes(vector: Vector) -> Any:
    """The sum over a real vector's lanes, as a plain number."""


type_callable(sum_lanes)(lambda _: lambda vector: types.float32 if vector == REAL else None)


@lower_builtin(sum_lanes, VectorType)
def _sum_lanes(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    register = builder.extract_value(values[0], 0)
    while (half := register.type.count // 2) > 0:
        low, high = (list(range(start, start + half)) for start in (0, half))
        register = builder.fadd(*(shuffle(builder, register, register, x) for x in (low, high)))
    return builder.extract_element(register, ir.IntType(32)(0))
