"""Where kernels keep vectors: scratch buffers, and the way to and from NumPy arrays.

NumPy arrays are float32 or complex64 with frequency last, padded to whole blocks of `BLOCK` bins.
A kernel gathers `LANES` bins into buffers, where it stays in cache, and scatters its results back.
A buffer is a bare pointer: `buffer[i]` is a vector, `buffer + i` the buffer from there on.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from .threads import BUFFERS, intrinsic, libc, routine, slot
from .vectors import BLOCK, COMPLEX, FLOATS, LANES, REAL, TILE, VectorType, pack, shuffle, unpack

Buffer = Any  # in annotations: a value of a `BufferType`
_BYTES = ir.IntType(8).as_pointer()
_ALIGNMENT, _LINE = 4 * LANES, 4 * BLOCK


class BufferType(types.Type):
    def __init__(self, kind: VectorType) -> None:
        self.kind = kind
        super().__init__(f"Buffer({kind})")


@register_model(BufferType)
class _BufferModel(models.PrimitiveModel):
    def __init__(self, manager: Any, buffer: BufferType) -> None:
        super().__init__(manager, buffer, FLOATS.as_pointer())


def _address(builder: ir.IRBuilder, buffer: BufferType, base: Any, index: Any) -> ir.Value:
    registers = buffer.kind.frames * buffer.kind.parts
    return builder.gep(base, [builder.mul(index, index.type(registers))], inbounds=True)


def _registers(builder: ir.IRBuilder, buffer: BufferType, base: Any, index: Any) -> list[ir.Value]:
    first, count = _address(builder, buffer, base, index), buffer.kind.frames * buffer.kind.parts
    return [builder.gep(first, [index.type(i)], inbounds=True) for i in range(count)]


@type_callable(operator.add)
def _type_offset(_: Any) -> Any:
    return lambda buffer, index: buffer if isinstance(buffer, BufferType) else None


@type_callable(operator.getitem)
def _type_load(_: Any) -> Any:
    return lambda buffer, index: buffer.kind if isinstance(buffer, BufferType) else None


@type_callable(operator.setitem)
def _type_store(_: Any) -> Any:
    def typer(buffer: Any, index: Any, value: Any) -> Any:
        return types.none if isinstance(buffer, BufferType) and value == buffer.kind else None

    return typer


@lower_builtin(operator.add, BufferType, types.Integer)
def _offset(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    return _address(builder, signature.args[0], *values)


@lower_builtin(operator.getitem, BufferType, types.Integer)
def _load(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    builder.function.attributes.add("optsize")  # our loops are short, and slower if unrolled
    places = _registers(builder, signature.args[0], *values)
    return pack(builder, [[builder.load(place) for place in places]])


@lower_builtin(operator.setitem, BufferType, types.Integer, VectorType)
def _store(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
    for i, place in enumerate(_registers(builder, signature.args[0], *values[:2])):
        builder.store(builder.extract_value(values[2], i), place)


@intrinsic
def allocate(_: Any, work: Any, count: Any, kind: Any) -> Any:
    """A zeroed buffer of `count` vectors of `kind`, which lasts until the kernel returns."""
    buffer = BufferType(kind.instance_type)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        size = cgutils.intp_t(_ALIGNMENT * buffer.kind.frames * buffer.kind.parts)
        origin = libc(builder, "calloc", _BYTES, builder.add(values[1], size.type(1)), size)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, origin)):
            context.call_conv.return_user_exc(builder, MemoryError, ("A kernel has no memory.",))
        # Aligning skips 8 bytes or more, which link the buffer to the others that `Kernel` frees.
        address, latest = (
            builder.ptrtoint(origin, size.type),
            slot(context, builder, values[0], BUFFERS),
        )
        earlier = builder.atomic_rmw("xchg", latest, address, "monotonic")
        builder.store(earlier, builder.bitcast(origin, latest.type))
        excess = builder.urem(address, size.type(_ALIGNMENT))
        start = builder.gep(origin, [builder.sub(size.type(_ALIGNMENT), excess)])
        return builder.bitcast(start, FLOATS.as_pointer())

    return buffer(work, types.intp, kind), emit


@intrinsic
def tiles(_: Any, frames: Any) -> Any:
    """A buffer of frames, read `TILE` at a time: `tiles(s + t)[0]` is frames t to t + TILE − 1."""
    return BufferType(VectorType(TILE, frames.kind.parts))(frames), lambda c, b, s, v: v[0]


@intrinsic
def zero(_: Any, kind: Any) -> Any:
    """The vector 0, given its kind or a buffer of that kind."""
    result = kind.kind if isinstance(kind, BufferType) else kind.instance_type
    return result(kind), lambda context, *_: context.get_constant_null(result)


def _element(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> list[ir.Value]:
    if isinstance(signature.args[0], BufferType):
        data = builder.bitcast(values[0], ir.FloatType().as_pointer())
    else:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
    first = builder.bitcast(builder.gep(data, [values[1]]), FLOATS.as_pointer())
    return [first, builder.gep(first, [cgutils.intp_t(1)])]


def _kind_of(array: types.Array) -> VectorType:
    kinds: dict[types.Type, VectorType] = {types.float32: REAL, types.complex64: COMPLEX}
    return kinds[array.dtype]


@intrinsic
def read(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + LANES]` as a vector. A buffer of real vectors serves too."""
    kind = REAL if array == BufferType(REAL) else _kind_of(array)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        places = _element(context, builder, signature, values)[: kind.parts]
        loaded = [builder.load(place, align=4) for place in places]
        if kind == COMPLEX:
            orders = [list(range(part, 2 * LANES, 2)) for part in (0, 1)]
            loaded = [shuffle(builder, loaded[0], loaded[1], order) for order in orders]
        return pack(builder, [loaded])

    return kind(array, types.intp), emit


@intrinsic
def write(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array.flat[index : index + LANES] = vector`."""
    kind = _kind_of(array)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        (parts,) = unpack(builder, kind, values[2])
        if kind == COMPLEX:
            order = [lane + part for lane in range(LANES) for part in (0, LANES)]
            parts = [
                shuffle(builder, parts[0], parts[1], x) for x in (order[:LANES], order[LANES:])
            ]
        for part, place in zip(parts, _element(context, builder, signature, values), strict=False):
            builder.store(part, place, align=4)

    return types.none(array, types.intp, kind), emit


@routine
def gather(array: NDArray[Any], first_bin: int, buffer: Buffer) -> None:
    """Copy one block of bins, from all rows of `array`, into `buffer`."""
    bins = array.shape[-1]
    for row in range(array.size // bins):
        buffer[row] = read(array, row * bins + first_bin)


@routine
def scatter(buffer: Buffer, array: NDArray[Any], first_bin: int) -> None:
    """The reverse of `gather`."""
    bins = array.shape[-1]
    for row in range(array.size // bins):
        write(array, row * bins + first_bin, buffer[row])


@routine
def clear(buffer: Buffer, count: int) -> None:
    for i in range(count):
        buffer[i] = zero(buffer)


def zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> NDArray[Any]:
    """An array whose last axis is rounded up to whole blocks, each on its own cache line."""
    shape = (*shape[:-1], -(-shape[-1] // BLOCK) * BLOCK)
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _LINE, np.uint8)
    start = -raw.ctypes.data % _LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def padded(array: NDArray[Any]) -> NDArray[Any]:
    """A single-precision copy of `array`, laid out as `zeros` does."""
    result = zeros(array.shape, np.complex64 if np.iscomplexobj(array) else np.float32)
    result[..., : array.shape[-1]] = array
    return result
