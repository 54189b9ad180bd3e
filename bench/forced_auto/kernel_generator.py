"""Generates random numeric kernels in C and Fortran.

Terms:
- kernel: a function `(out, a, b, c, n)` that reads the arrays a, b and c, and writes `out`, in `n` iterations.
  An iteration accesses at most 8 elements of each array (MAX_STRIDE in kernel_driver.c).
- pattern: the loop structure of a kernel, such as a reduction. Its expressions are random.
- operand: an expression that a generated expression may use as a leaf.

No kernel has undefined behavior, and none lets the sign of a computed NaN reach a value: the sign argument of
copysign and SIGN is always an input element.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

INPUT_ELEMENTS = ("a[i]", "b[i]", "c[i]")
C_HEADER = "#include <complex.h>\n#include <stdint.h>\n#include <math.h>\n"


@dataclass(frozen=True)
class Kernel:
    symbol: str
    # The TYPE letter of kernel_driver.c.
    type_code: str
    source: str


def format_loop(body: str) -> str:
    return f"for (int i = 0; i < n; i++) {{\n    {body}\n  }}"


def format_c_function(symbol: str, element_type: str, body: str, rng: random.Random) -> str:
    output = f"{element_type} *{rng.choice(['restrict ', 'restrict ', ''])}out"
    inputs = ", ".join(f"const {element_type} *{name}" for name in "abc")
    return f"void {symbol}({output}, {inputs}, int n) {{\n  {body}\n}}\n"


class FloatKernelGenerator:
    """Generates one C kernel on float or double."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.real_type, self.suffix = rng.choice([("float", "f"), ("double", "")])

    def generate_constant(self) -> str:
        return self.rng.choice(["0.0", "1.0", "2.0", "0.5", "0.1", "0.37", "3.0", "1.1", "1e30"]) + self.suffix

    def format_call(self, function: str, *arguments: str) -> str:
        return f"{function}{self.suffix}({', '.join(arguments)})"

    def negate_randomly(self, expression: str) -> str:
        return f"(-{expression})" if self.rng.random() < 0.35 else expression

    def generate_condition(self, operands: Sequence[str], depth: int) -> str:
        left, right = self.rng.choice(operands), self.generate_expression(operands, depth - 1)
        match self.rng.randrange(5):
            case 0:
                return f"{self.rng.choice(['isnan', 'isfinite', 'isinf', 'isnormal', '!isnan'])}({left})"
            case 1:
                names = ["isless", "islessequal", "isgreater", "isgreaterequal", "islessgreater", "isunordered"]
                return f"{self.rng.choice(['', '!'])}{self.rng.choice(names)}({left}, {right})"
            case 2 if depth > 0:
                first, second = (self.generate_condition(operands, depth - 1) for _ in range(2))
                return f"({first} {self.rng.choice(['&&', '||'])} {second})"
            case _:
                return f"({left} {self.rng.choice(['<', '<=', '>', '>=', '==', '!='])} {right})"

    def generate_expression(self, operands: Sequence[str], depth: int) -> str:
        rng = self.rng
        if depth <= 0:
            return rng.choice(operands) if rng.random() < 0.85 else self.generate_constant()
        x, y, z = (self.generate_expression(operands, depth - rng.randint(1, 2)) for _ in range(3))
        match rng.randrange(12):
            case 0:
                return f"(-{x})"
            case 1:
                return self.negate_randomly(self.format_call("fma", *map(self.negate_randomly, (x, y, z))))
            case 2:
                return self.format_call(rng.choice(["fabs", "sqrt"]), x)
            case 3:
                return self.format_call("copysign", x, rng.choice(INPUT_ELEMENTS))
            case 4:
                return self.format_call(rng.choice(["fmin", "fmax"]), x, y)
            case 5:
                return self.format_call(rng.choice(["floor", "ceil", "rint", "trunc", "nearbyint", "round"]), x)
            case 6:
                return f"({self.generate_condition(operands, depth - 1)} ? {x} : {y})"
            case _:
                return f"({x} {rng.choice('++--**/')} {y})"

    def generate_elementwise(self) -> str:
        return format_loop(f"out[i] = {self.generate_expression(INPUT_ELEMENTS, self.rng.randint(1, 3))};")

    def generate_classification(self) -> str:
        condition = self.generate_condition(INPUT_ELEMENTS, self.rng.randint(0, 1))
        if self.rng.random() < 0.5:
            return format_loop(f"out[i] = {condition} ? b[i] : {self.generate_constant()};")
        return f"int total = 0;\n  {format_loop(f'total += {condition} != 0;')}\n  out[0] = total;"

    def generate_clamp(self) -> str:
        low, high = self.rng.choice([("-1", "1"), ("0", "b[i]"), ("b[i]", "c[i]")])
        clamp = self.rng.choice(
            [
                f"x < {low} ? {low} : x > {high} ? {high} : x",
                f"x > {low} ? (x < {high} ? x : {high}) : {low}",
                f"isnan(x) ? 0 : x < {low} ? {low} : x > {high} ? {high} : x",
                self.format_call("fmin", self.format_call("fmax", "x", low), high),
            ]
        )
        value = self.generate_expression(INPUT_ELEMENTS, self.rng.randint(0, 1))
        return format_loop(f"{self.real_type} x = {value};\n    out[i] = {clamp};")

    def generate_nested_conditions(self) -> str:
        outer, inner = (self.generate_condition(INPUT_ELEMENTS, 0) for _ in range(2))
        x, y, z = (self.generate_expression(INPUT_ELEMENTS, self.rng.randint(0, 1)) for _ in range(3))
        alternative = self.rng.choice(["", f" else out[i] = {z};"])
        return format_loop(f"if ({outer}) {{ if ({inner}) out[i] = {x}; else out[i] = {y}; }}{alternative}")

    def generate_conversion(self) -> str:
        in_range = self.rng.choice(
            ["x > -1 && x < 100", "isgreater(x, -1) && isless(x, 100)", "x == x && x >= 0 && x <= 100"]
        )
        integer_type = self.rng.choice(["int", "int", "unsigned", "int64_t", "short", "unsigned char"])
        value = self.generate_expression(INPUT_ELEMENTS, self.rng.randint(0, 1))
        converted = self.rng.choice(["x", self.format_call("ceil", "x"), self.format_call("trunc", "x")])
        return format_loop(f"{self.real_type} x = {value};\n    out[i] = {in_range} ? ({integer_type}){converted} : 7;")

    def generate_fma_chain(self) -> str:
        length = self.rng.randint(2, 5)
        previous, current = self.rng.choice([("sum[0]", "sum[0]"), ("sum[k - 1]", "sum[k]")])
        step = self.format_call("fma", *map(self.negate_randomly, (previous, "a[i]", "b[k]")))
        last = "sum[0]" if current == "sum[0]" else f"sum[{length - 1}]"
        result = self.rng.choice([last, f"-{last}", f"-{last}", f"c[i] - {last}", f"{last} * -1"])
        return format_loop(
            f"{self.real_type} sum[{length}] = {{b[0]}};\n"
            f"    for (int k = 1; k < {length}; k++) {current} = {self.negate_randomly(step)};\n"
            f"    out[i] = {result};"
        )

    def generate_libm_inner_loop(self) -> str:
        argument = f"k * {self.rng.choice(['0.37', '0.1', '1.7', '0.013'])}{self.suffix}"
        unary = ["sin", "cos", "tan", "exp", "log", "log10", "cbrt", "sinh", "tanh", "erf", "tgamma", "sqrt", "rint"]
        if self.rng.random() < 0.75:
            term = self.format_call(self.rng.choice(unary), argument)
        else:
            term = self.format_call(self.rng.choice(["pow", "atan2", "hypot"]), argument, self.generate_constant())
        return format_loop(
            f"{self.real_type} sum = 0;\n"
            f"    for (int k = 1; k < {self.rng.randint(3, 8)}; k++) sum += a[i + k] * {term};\n"
            "    out[i] = sum;"
        )

    def format_complex_loop(self, body: str) -> str:
        complex_type = f"{self.real_type} complex"
        inputs = ", ".join(f"*z{name} = (const void *){name}" for name in "abc")
        return f"{complex_type} *zout = (void *)out;\n  const {complex_type} {inputs};\n  {format_loop(body)}"

    def generate_complex_inner_loop(self) -> str:
        p, q, r, s = (f"{self.rng.uniform(0.1, 3):.2f}{self.suffix}" for _ in range(4))
        term = f"({p} + {q} * I) {self.rng.choice('*/')} (k * {r} + {s} * I)"
        return self.format_complex_loop(
            f"{self.real_type} complex sum = 0;\n"
            f"    for (int k = 1; k < {self.rng.randint(3, 6)}; k++) sum += a[i] * ({term});\n"
            "    zout[i] = sum;"
        )

    def generate_complex_arithmetic(self) -> str:
        x, y, z = (
            self.rng.choice(["{}", "{}", "(-{})", self.format_call("conj", "{}")]).format(f"z{name}[i]")
            for name in "abc"
        )
        value = self.rng.choice([f"{x} * {y}", f"{x} / {y}", f"{z} + {x} * {y}", f"{z} - {x} * {y}", f"{x} * b[i]"])
        return self.format_complex_loop(f"zout[i] = {value};")

    def generate_butterfly(self) -> str:
        first, second = self.rng.sample("+-", 2)
        even, odd = self.rng.choice(
            [
                (f"a[2 * i] {first} b[2 * i]", f"a[2 * i + 1] {second} b[2 * i + 1]"),
                (f"a[2 * i] {first} a[2 * i + 1]", f"a[2 * i] {second} a[2 * i + 1]"),
                (f"a[2 * i] * b[2 * i] {first} c[2 * i]", f"a[2 * i + 1] * b[2 * i + 1] {second} c[2 * i + 1]"),
                (
                    f"a[2 * i] * b[2 * i] {first} a[2 * i + 1] * b[2 * i + 1]",
                    f"a[2 * i] * b[2 * i + 1] {second} a[2 * i + 1] * b[2 * i]",
                ),
            ]
        )
        return format_loop(f"out[2 * i] = {even};\n    out[2 * i + 1] = {odd};")

    def generate_short_vector(self) -> str:
        """The same expression on 2 or 3 adjacent elements, which may fill only part of a vector register."""
        lane_count = self.rng.choice([2, 2, 3])
        # Only one branch of the selection reads c, so its vector form is a masked load.
        selection = f"a[i] {self.rng.choice(['<', '>=', '!='])} b[i] ? c[i] : a[i]"
        expression = self.generate_expression(INPUT_ELEMENTS, self.rng.randint(1, 2))
        statement = f"out[i] = {self.rng.choice([selection, expression, expression])};"
        stride = self.rng.choice([lane_count, lane_count, 4, 5])
        lanes = (statement.replace("[i]", f"[{stride} * i + {lane}]") for lane in range(lane_count))
        return format_loop("\n    ".join(lanes))

    def generate_reduction(self) -> str:
        update = self.rng.choice(
            [
                *(f"total {operator}= x" for operator in "+-*"),
                f"if ({self.generate_condition(INPUT_ELEMENTS, 0)}) total += x",
                f"total = x {self.rng.choice('<>')} total ? x : total",
                f"total = {self.format_call(self.rng.choice(['fmin', 'fmax']), 'total', 'x')}",
                f"total = {self.format_call('fma', 'x', 'b[i]', 'total')}",
            ]
        )
        loop = format_loop(f"{self.real_type} x = {self.generate_expression(INPUT_ELEMENTS, 1)};\n    {update};")
        initial_value = self.rng.choice(["0", "-0.0", "1", "c[0]"])
        return f"{self.real_type} total = {initial_value};\n  {loop}\n  out[0] = {self.negate_randomly('total')};"

    def generate_kernel(self, index: int) -> Kernel:
        patterns: list[Callable[[], str]] = [
            *[self.generate_elementwise] * 3,
            self.generate_classification,
            self.generate_clamp,
            self.generate_nested_conditions,
            self.generate_conversion,
            self.generate_fma_chain,
            self.generate_libm_inner_loop,
            self.generate_complex_inner_loop,
            self.generate_complex_arithmetic,
            self.generate_butterfly,
            self.generate_short_vector,
            self.generate_reduction,
        ]
        pattern = self.rng.choice(patterns)
        symbol = f"{pattern.__name__.removeprefix('generate_')}_{index}"
        return Kernel(symbol, self.real_type[0], format_c_function(symbol, self.real_type, pattern(), self.rng))


def generate_float_kernel(rng: random.Random, index: int) -> Kernel:
    return FloatKernelGenerator(rng).generate_kernel(index)


def generate_integer_kernel(rng: random.Random, index: int) -> Kernel:
    """The kernel's signed arithmetic overflows on some inputs, so it must be compiled with -ftrapv."""
    type_code, element_type = rng.choice([("i", "int32_t"), ("l", "int64_t")])
    x, y, z = rng.sample(INPUT_ELEMENTS, 3)
    value = rng.choice(
        [f"{x} {rng.choice('+-*')} {y}", f"-{x}", f"{x} < 0 ? -{x} : {x}", f"{x} * 3 + {y}", f"{z} > 0 ? {x} + {y} : 0"]
    )
    reduction = f"{element_type} total = 0;\n  {format_loop(f'total += {value};')}\n  out[0] = total;"
    body = rng.choice([format_loop(f"out[i] = {value};"), reduction])
    symbol = f"integer_{index}"
    return Kernel(symbol, type_code, format_c_function(symbol, element_type, body, rng))


def generate_fortran_kernel(rng: random.Random, index: int) -> Kernel:
    type_code, kind = rng.choice([("f", 4), ("d", 8)])
    x, y, z = (rng.choice(["{}(i)", "{}(i)", "(-{}(i))"]).format(name) for name in rng.sample("abc", 3))
    extremum = rng.choice(["max", "min"])
    statements = {
        "extremum": [
            f"out(i) = {extremum}({x}, {y})",
            f"out(i) = {extremum}({x}, {y}, {z})",
            f"out(i) = {extremum}({x} * {y}, 0.0_{kind})",
            f"out(i) = max(min({x}, {y}), {z})",
            f"out(1) = {extremum}(out(1), abs({x}))",
            f"out(i) = {extremum}val(a(i:i + 3))",
        ],
        "sign": [f"out(i) = sign({x} * {y}, c(i))", f"out(i) = {x} + sign(1.0_{kind}, b(i))"],
        "intrinsic": [
            f"out(i) = dim({x}, {y})",
            f"out(i) = merge({x}, {y}, {z} > 0)",
            f"out(i) = {rng.choice(['aint', 'anint', 'sqrt', 'abs'])}({x})",
            f"out(i) = {x} ** {rng.randint(2, 5)} + {y}",
            "out(i) = dot_product(a(i:i + 2), b(i:i + 2))",
        ],
        "complex": [
            f"out(i) = {x} {rng.choice('*/')} {y}",
            f"out(i) = {z} {rng.choice('+-')} conjg({x}) * {y}",
            f"out(i) = {z} + {x} * {y}",
        ],
    }
    pattern = rng.choice(list(statements))
    symbol, element_type = f"fortran_{pattern}_{index}", "complex" if pattern == "complex" else "real"
    source = (
        f"subroutine {symbol}(out, a, b, c, n) bind(c)\n"
        f"  {element_type}({kind}) :: out(*), a(*), b(*), c(*)\n"
        "  integer, value :: n\n"
        f"  do i = 1, n\n    {rng.choice(statements[pattern])}\n  end do\n"
        "end subroutine\n"
    )
    return Kernel(symbol, type_code, source)
