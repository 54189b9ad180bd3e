"""Generates C sources that are very large in one dimension each.

Terms:
- group: a function with target_clones, and all of its variants.
"""

import json

ISA_TARGETS = [
    *("mmx", "sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt"),
    *("avx", "bmi", "bmi2", "fma", "avx2", "avx512f", "aes", "pclmul"),
]
CPU_MODELS = [
    *("core2", "nehalem", "westmere", "sandybridge", "ivybridge", "haswell", "broadwell", "skylake"),
    *("znver1", "znver2", "znver3", "atom", "slm"),
]


def format_clone_attribute(targets: list[str]) -> str:
    return f"__attribute__((noinline, target_clones({', '.join(map(json.dumps, ['default', *targets]))})))"


def generate_groups(group_count: int, targets: list[str] | None = None) -> str:
    attribute = format_clone_attribute(targets or ["popcnt", "avx2"])
    return "".join(
        f"{attribute} int f{index}(unsigned x) {{ return __builtin_popcount(x) + {index}; }}\n"
        for index in range(group_count)
    )


def generate_many_targets(target_count: int) -> str:
    """Return 100 groups with `target_count` targets each, including "default"."""
    targets = ISA_TARGETS + [f"arch={model}" for model in CPU_MODELS]
    return generate_groups(100, targets[: target_count - 1])


def generate_long_function(statement_count: int) -> str:
    """The statements are independent, because GCC's own compile time is quadratic in a dependency chain."""
    declarations = "".join(f"void g{index}(int);\n" for index in range(statement_count // 5))
    body = "".join(f"g{index // 5}({index});\n" for index in range(statement_count))
    return f"{declarations} {format_clone_attribute(['popcnt', 'avx'])} void f(void) {{ {body} }}"


def generate_call_cycle(function_count: int) -> str:
    attribute = format_clone_attribute(["popcnt", "avx2"])
    declarations = "".join(f"int f{index}(int);\n" for index in range(function_count))
    return declarations + "".join(
        f"{attribute} int f{index}(int x) {{ return x ? f{(index + 1) % function_count}(x - 1) * {index + 2} : 1; }}\n"
        for index in range(function_count)
    )
