//! `CLONESCAN_CPU`, which limits the ISA level that guards select at program startup.

use std::ops::Range;

use crate::harness::require;
use crate::support::{GCC, Sandbox, assert_contains, require_auto_support};

/// `entry` prints the offset of the executed version from the start of `count`. QEMU's trace cannot be used,
/// because it omits the function names of shared libraries.
const COUNT_SOURCE: &str = "#include <stdio.h>
long count(const unsigned long *words, int n);
__attribute__((noipa)) static void print_caller_offset(void) {
  printf(\"%td\\n\", (char *)__builtin_return_address(0) - (char *)count);
}
__attribute__((noinline)) long count(const unsigned long *words, int n) {
  long total = 0;
  for (int i = 0; i < n; i++) total += __builtin_popcountl(words[i]);
  print_caller_offset();
  return total;
}
unsigned long words[64] = {7, 1};
int length = 64;
int entry(void) { return count(words, length) != 4; }\n";

const ORIGINAL_SYMBOL: &str = "count";

/// Returns a lower and a higher ISA level. The first of `GCC.cpu_runners` has neither, and the second has both.
fn get_levels() -> [&'static str; 2] {
    if GCC.is_x86() { ["x86-64-v2", "x86-64-v3"] } else { ["sve", "sve2"] }
}

fn format_copy_symbol(level: &str) -> String {
    let symbol = format!("count.auto_{}", level.replace('-', "_"));
    if GCC.major_version >= 12 {
        return symbol;
    }
    // GCC 11 numbers a function's clones.
    format!("{symbol}.{}", get_levels().iter().position(|&candidate| candidate == level).unwrap())
}

fn format_auto_flags() -> String {
    format!("-O2 $PLUGIN $ARG-auto={} $ARG-auto-force=count", get_levels().join(","))
}

/// The symbol of one version of `count`.
struct VersionSymbol {
    name: String,
    addresses: Range<i64>,
}

struct Program {
    sandbox: Sandbox,
    versions: Vec<VersionSymbol>,
}

impl Program {
    /// `build_command` must pass `$AUTO` and write `app`. `defining_file` is the linked file that defines `count`.
    fn new(build_command: &str, defining_file: &str) -> Self {
        let sandbox = Sandbox::with_file("count.c", COUNT_SOURCE);
        sandbox.write_file("main.c", "int entry(void); int main(void) { return entry(); }");
        sandbox.write_file(
            "open.c",
            "#include <dlfcn.h>
            int main(void) { return ((int (*)(void))dlsym(dlopen(\"./count.so\", RTLD_NOW), \"entry\"))(); }",
        );
        let symbols = sandbox.run_ok(&format!(
            "AUTO=\"{}\"; {build_command}; nm -P {defining_file} | grep '^count[ .]'",
            format_auto_flags()
        ));
        let parse_symbol = |line: &str| {
            let fields: Vec<&str> = line.split(' ').collect();
            let [address, size] = [fields[2], fields[3]].map(|field| i64::from_str_radix(field, 16).unwrap());
            VersionSymbol { name: fields[0].to_owned(), addresses: address..address + size }
        };
        Self { versions: symbols.lines().map(parse_symbol).collect(), sandbox }
    }

    /// Returns the version of `count` that runs on `cpu` when the environment has only `variables`.
    #[track_caller]
    fn find_executed_version(&self, cpu: &str, variables: &str) -> &str {
        let stdout = self.sandbox.run_ok(&format!("env -i PATH=\"$PATH\" {variables} {cpu} ./app"));
        let original = self.versions.iter().find(|version| version.name == ORIGINAL_SYMBOL).unwrap();
        let address = original.addresses.start + stdout.trim().parse::<i64>().unwrap();
        &self.versions.iter().find(|version| version.addresses.contains(&address)).unwrap().name
    }

    #[track_caller]
    fn assert_limit_is_applied(&self, build_command: &str) {
        let (old_cpu, new_cpu) = (&GCC.cpu_runners[0], &GCC.cpu_runners[1]);
        assert_eq!(
            self.find_executed_version(new_cpu, ""),
            format_copy_symbol(get_levels()[1]),
            "{build_command}"
        );
        assert_eq!(
            self.find_executed_version(new_cpu, "CLONESCAN_CPU=baseline"),
            ORIGINAL_SYMBOL,
            "{build_command}"
        );
        for level in get_levels() {
            let limit = format!("CLONESCAN_CPU={level}");
            assert_eq!(
                self.find_executed_version(new_cpu, &limit),
                format_copy_symbol(level),
                "{build_command}"
            );
            assert_eq!(
                self.find_executed_version(old_cpu, &limit),
                ORIGINAL_SYMBOL,
                "{build_command}: {limit} selected an ISA that the CPU lacks"
            );
        }
    }
}

fn assert_limit_is_applied_with(compiler: &str) {
    let build_library = format!("{compiler} $AUTO -fPIC -shared count.c -o count.so");
    for (build_command, defining_file) in [
        (format!("{compiler} $AUTO count.c main.c -o app"), "app"),
        (format!("{compiler} $AUTO -static count.c main.c -o app"), "app"),
        (format!("{build_library}; {compiler} main.c ./count.so -o app"), "count.so"),
        (format!("{build_library}; {compiler} open.c -ldl -o app"), "count.so"),
    ] {
        Program::new(&build_command, defining_file).assert_limit_is_applied(&build_command);
    }
}

#[apply(test!)]
fn limit_selects_version_in_programs_and_libraries() {
    require_auto_support();
    assert_limit_is_applied_with("$GCC");
}

#[apply(test!)]
fn limit_selects_version_with_musl() {
    require(std::env::var_os("CLONESCAN_TEST_GCC").is_none(), "musl-gcc wraps only the default compiler");
    assert_limit_is_applied_with("musl-gcc");
}

#[apply(test!)]
fn limit_requires_exact_name_and_value() {
    require_auto_support();
    let program = Program::new("$GCC $AUTO count.c main.c -o app", "app");
    let find_version = |variables: &str| program.find_executed_version(&GCC.cpu_runners[1], variables);
    let highest_level = get_levels()[1];
    for no_limit in
        ["CLONESCAN_CPU=", "CLONESCAN_CPUS=baseline", "CLONESCAN_CP=baseline", "X=CLONESCAN_CPU=0"]
    {
        assert_eq!(find_version(no_limit), format_copy_symbol(highest_level), "{no_limit}");
    }
    let long_value = format!("{highest_level}$(printf %0100000d 0)");
    for unknown_value in [
        "fast",
        &highest_level[..2],
        &format!("{highest_level}0"),
        &format!("' {highest_level}'"),
        &highest_level.to_uppercase(),
        &long_value,
    ] {
        assert_eq!(
            find_version(&format!("CLONESCAN_CPU={unknown_value}")),
            ORIGINAL_SYMBOL,
            "{unknown_value}"
        );
    }
    if GCC.is_x86() {
        assert_eq!(find_version("CLONESCAN_CPU=v2"), format_copy_symbol("x86-64-v2"));
        assert_eq!(find_version("CLONESCAN_CPU=x86-64-v4"), format_copy_symbol(highest_level));
    }
}

#[apply(test!)]
fn guard_adds_no_library_or_symbol_version_dependency() {
    require_auto_support();
    let source =
        "int count(long *w, int n) { int t = 0; while (n--) t += __builtin_popcountl(w[n]); return t; }";
    let sandbox = Sandbox::with_file("x.c", source);
    for link_flags in ["-Wl,--as-needed", "-Wl,--no-as-needed", "-nostdlib -lgcc"] {
        let list_dependencies = |flags: &str| {
            sandbox.run_ok(&format!(
                "$GCC {flags} -fPIC -shared x.c {link_flags} -Wl,-z,defs -o x.so
                 objdump -p x.so | awk '/NEEDED|required from|GLIBC_|GCC_/ {{ print $NF }}'"
            ))
        };
        assert_eq!(list_dependencies("-O2"), list_dependencies(&format_auto_flags()), "{link_flags}");
        assert_contains(&sandbox.run_ok("nm x.so"), &format_copy_symbol(get_levels()[1]));
    }
}

#[apply(test!)]
fn last_auto_argument_takes_precedence() {
    require_auto_support();
    let (sandbox, auto_flags) = (Sandbox::with_file("x.c", COUNT_SOURCE), format_auto_flags());
    sandbox.run_ok(&format!(
        "$GCC -O2 -c x.c -o reference.o; $GCC {auto_flags} $ARG-auto=off -c x.c; cmp reference.o x.o"
    ));
    assert_contains(
        &sandbox.run_ok(&format!("$GCC $PLUGIN $ARG-auto=off {auto_flags} -c x.c; nm x.o")),
        &format_copy_symbol(get_levels()[1]),
    );
}
