"""The build's second pass: shortens the names that nothing outside the firmware uses.

MicroPython keeps every name that it has ever loaded, so long ones take about 4 KB for good.
"""

import ast
import re
from collections.abc import Collection, Iterable
from itertools import chain, count
from string import ascii_letters

# MicroPython has these in flash, for modules that the firmware does not use, so they cost nothing.
_FREE_NAMES = """
    acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh degrees erf erfc expm1 fabs
    factorial floor fmod frexp gamma isclose isfinite isinf isnan ldexp lgamma log10 log2 modf polar
    radians sin sinh sqrt tan tanh trunc getrandbits randint randrange uniform heapify heappop
    heappush blit ellipse fill_rect hline vline pixel poly scroll FrameBuffer FrameBuffer1 GS2_HMSB
    GS4_HMSB GS8 MONO_HLSB MONO_HMSB MONO_VLSB MVLSB RGB565 BFINT8 BFINT16 BFINT32 BFUINT8 BFUINT16
    BFUINT32 BF_LEN BF_POS BIG_ENDIAN LITTLE_ENDIAN FLOAT32 FLOAT64 INT8 INT16 INT32 INT64 UINT8
    UINT16 UINT32 UINT64 SHORT USHORT LONG ULONG LONGLONG ULONGLONG VOID bytes_at bytearray_at
    ALT_GPCK ALT_I2C ALT_PIO0 ALT_PIO1 ALT_PWM ALT_SIO ALT_SPI ALT_UART ALT_USB IN_HIGH IN_LOW
    OUT_HIGH OUT_LOW JOIN_NONE JOIN_RX JOIN_TX SHIFT_LEFT SHIFT_RIGHT IRQ_SM0 IRQ_SM1 IRQ_SM2
    IRQ_SM3 duty_ns duty_u16 sendbreak txdone INV_RX INV_TX MONO STEREO rx_fifo tx_fifo
"""


def keyword_names(modules: Iterable[ast.Module]) -> set[str]:
    """Those by which some call passes an argument."""
    nodes = (node for module in modules for node in ast.walk(module))
    return {node.arg for node in nodes if isinstance(node, ast.keyword) and node.arg}


def shorten(module: ast.Module, keywords: Collection[str]) -> None:
    """Renames parameters other than these, and the names that start with one underscore."""
    for function in ast.walk(module):
        if isinstance(function, ast.FunctionDef):
            taken = {getattr(node, _field(node), None) for node in ast.walk(function)}
            spare = (letter for letter in ascii_letters if letter not in taken)
            # An assembler's function takes r0, which is short enough.
            names = [a.arg for a in function.args.args if a.arg not in keywords and a.arg[2:]]
            _rename(function, dict(zip(names, spare, strict=False)), (ast.Name, ast.arg))
    names = [getattr(node, _field(node), None) or "" for node in ast.walk(module)]
    private = dict.fromkeys(name for name in names if name[:1] == "_" and name[1:2].isalpha())
    short = dict(zip(private, (f"_{number}" for number in count()), strict=False))
    _rename(module, short, (ast.Name, ast.Attribute, ast.FunctionDef, ast.ClassDef))


def shorten_shared(modules: Collection[ast.Module], kept: Collection[str]) -> None:
    """Renames the functions, constants and attributes of two words or more, in all modules."""
    nodes = [node for module in modules for node in ast.walk(module)]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    stores = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store))
    stores = (n for n in stores if isinstance(n, ast.Attribute) or ast.unparse(n).isupper())
    defined |= {getattr(node, _field(node), "") for node in stores}
    # A name in a string may be looked up by it, as commands and modules are.
    texts = (n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
    defined -= {*kept, *keyword_names(modules), *re.findall(r"\w+", " ".join(texts))}
    defined -= {part for n in nodes if isinstance(n, ast.ImportFrom) for part in _modules_in(n)}
    theirs = {alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names}
    used_there = (n for n in nodes if isinstance(n, ast.Attribute))
    defined -= {n.attr for n in used_there if getattr(n.value, "id", "") in theirs}
    names = sorted(name for name in defined if re.fullmatch(r"(?!do_)[A-Za-z]+(_\w+)", name))
    used = {getattr(node, _field(node), None) for node in nodes}
    free = (name for name in _FREE_NAMES.split() if name not in used)
    short = dict(zip(names, chain(free, (f"Z{number}" for number in count())), strict=False))
    for module in modules:
        _rename(module, short, (ast.Name, ast.arg, ast.Attribute, ast.FunctionDef, ast.alias))


def _modules_in(node: ast.ImportFrom) -> list[str]:
    return node.module.split(".") if node.module else [alias.name for alias in node.names]


def _field(node: ast.AST) -> str:
    return {ast.Name: "id", ast.arg: "arg", ast.Attribute: "attr"}.get(type(node), "name")


def _rename(tree: ast.AST, new_names: dict[str, str], kinds: tuple[type[ast.AST], ...]) -> None:
    for node in ast.walk(tree):
        if isinstance(node, kinds) and (name := getattr(node, _field(node))) in new_names:
            setattr(node, _field(node), new_names[name])
