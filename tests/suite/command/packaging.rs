//! Runs the commands in docs/packaging.md verbatim.

use super::install::USE_STAGED_PLUGIN;
use crate::harness::require;
use crate::support::{Sandbox, assert_contains, read_doc_snippet};

const APP_SOURCE: &str = "unsigned long words[64] = {7, 1};
int length = 64;
__attribute__((noinline)) long count(const unsigned long *words, int n) {
  long total = 0;
  for (int i = 0; i < n; i++) total += __builtin_popcountl(words[i]);
  return total;
}
int main(void) { return count(words, length) != 4; }\n";

const COPY_SUFFIX: &str = ".auto_x86_64_v3";

fn read_snippet(heading: &str) -> String {
    read_doc_snippet("packaging.md", heading)
}

/// Creates a sandbox with the plugin installed under `stage`, and the program as `app.c` and `other.cc`.
fn create_build_root() -> Sandbox {
    let sandbox = Sandbox::with_file("app.c", APP_SOURCE);
    sandbox.write_file("other.cc", APP_SOURCE);
    // With a current plugin in the staging directory, `install` does not rebuild it.
    sandbox.install_shared_plugin();
    sandbox.run_ok(
        "directory=stage$(realpath $(gcc -print-file-name=plugin))
        mkdir -p $directory; mv data/clonescan/*/* $directory; rm -r data",
    );
    sandbox.run_ok(&read_snippet("The plugin's package"));
    sandbox
}

/// Runs `build_command`, and returns whether the C program and the C++ program each contain a copy.
#[track_caller]
fn build_and_find_copies(sandbox: &Sandbox, build_command: &str) -> [bool; 2] {
    sandbox.run_ok(&format!("rm -f app other *.o; {USE_STAGED_PLUGIN}; {build_command}"));
    ["app", "other"]
        .map(|program| sandbox.run_ok(&format!("./{program}; nm {program}")).contains(COPY_SUFFIX))
}

#[apply(test!)]
fn dpkg_buildflags_enable_auto_unless_package_opts_out() {
    let sandbox = create_build_root();
    let configure = read_snippet("dpkg-buildflags").replace("/etc/dpkg", "configured/dpkg");
    sandbox.run_ok(&format!("mkdir -p configured/dpkg; {USE_STAGED_PLUGIN}; {configure}"));
    // The link lines have only LDFLAGS.
    let rules = "include /usr/share/dpkg/buildflags.mk\nCC = g++\nall: app other\napp: app.o\nother: other.o
%.o: %.c; gcc $(CFLAGS) $(CPPFLAGS) -c $<\n";
    sandbox.write_file("default.mk", rules);
    sandbox.write_file("opt-out.mk", read_snippet("Excluding one Debian package") + rules);
    for options in ["hardening=+all", "hardening=+all optimize=+lto"] {
        let build_package = |config: &str, rules: &str| {
            let make_command =
                format!("XDG_CONFIG_HOME=$PWD/{config} DEB_BUILD_MAINT_OPTIONS='{options}' make");
            build_and_find_copies(&sandbox, &format!("{make_command} -f {rules}"))
        };
        assert_eq!(build_package("configured", "default.mk"), [true; 2], "{options}");
        assert_eq!(build_package("configured", "opt-out.mk"), [false; 2], "{options}");
        assert_eq!(build_package("unconfigured", "opt-out.mk"), [false; 2], "{options}");
    }
}

#[apply(test!)]
fn rpm_macros_enable_auto_unless_package_opts_out() {
    let sandbox = create_build_root();
    sandbox.run_ok("mkdir configured unconfigured");
    sandbox.write_file("configured/.rpmmacros", read_snippet("RPM"));
    let spec = "Name: app\nVersion: 1\nRelease: 1\nSummary: app\nLicense: 0BSD\n%description\n%build
%set_build_flags
gcc $CFLAGS -c app.c; gcc app.o $LDFLAGS -o app
g++ $CXXFLAGS -c other.cc; g++ other.o $LDFLAGS -o other\n";
    sandbox.write_file("default.spec", spec);
    sandbox.write_file("opt-out.spec", read_snippet("Excluding one RPM package") + spec);
    for flags in ["-O2 -g", "-O2 -g -flto=auto"] {
        let build_package = |home: &str, spec: &str| {
            let directory_flags = "-D \"_builddir $PWD\" -D \"_tmppath $PWD\" -D \"_dbpath $PWD/db\"";
            build_and_find_copies(
                &sandbox,
                &format!("HOME=$PWD/{home} rpmbuild {directory_flags} -D 'optflags {flags}' -bc {spec}"),
            )
        };
        assert_eq!(build_package("configured", "default.spec"), [true; 2], "{flags}");
        assert_eq!(build_package("configured", "opt-out.spec"), [false; 2], "{flags}");
        assert_eq!(build_package("unconfigured", "opt-out.spec"), [false; 2], "{flags}");
    }
}

#[apply(test!)]
fn libtool_lto_link_loads_plugin_only_with_specs() {
    let sandbox = create_build_root();
    let configure = "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    sandbox.write_file("configure.ac", configure);
    sandbox.write_file("Makefile.am", "lib_LTLIBRARIES = libapp.la\nlibapp_la_SOURCES = app.c\n");
    sandbox.run_ok("autoreconf -i");
    let build_library = |flags: &str| {
        let configure = format!("./configure CFLAGS=\"-O2 -flto {flags}\"");
        sandbox.expect_status(
            0,
            &format!("{USE_STAGED_PLUGIN}; {configure}; make clean all; nm .libs/libapp.so"),
        )
    };
    let warning = "this LTO link does not load the plugin";
    let with_specs = build_library("$(clonescan flags --specs auto)");
    assert!(
        with_specs.stdout.contains(COPY_SUFFIX) && !with_specs.stderr.contains(warning),
        "{with_specs:?}"
    );
    let with_plugin_flag = build_library("$(clonescan flags auto)");
    assert!(
        !with_plugin_flag.stdout.contains(COPY_SUFFIX) && with_plugin_flag.stderr.contains(warning),
        "{with_plugin_flag:?}"
    );
}

#[apply(test!)]
fn plugin_does_not_fail_configure_probe_with_werror() {
    let configure_ac = "AC_INIT([app], [1])\nAC_PROG_CC\nAC_LANG_WERROR\nCFLAGS=\"$CFLAGS -fwrapv\"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[int v[99], n;]], [[for (int i = 0; i < n; i++) v[i] *= n;]])], [], [AC_MSG_ERROR([no -fwrapv])])\n";
    let sandbox = Sandbox::with_file("configure.ac", configure_ac);
    sandbox.write_file("plan", "version = 1\n[[function]]\nname = 'main'\ncopies = ['x86-64-v3']");
    sandbox.run_ok("autoconf");
    for arguments in ["$ARG-auto", "$ARG-auto $ARG-trial", "$ARG-plan=$PWD/plan", "$ARG-prune $ARG-record"] {
        for flags in ["-flto", "-flto -ffat-lto-objects -ftrapv", "-ftrapv", "-Os"] {
            sandbox.run_ok(&format!("./configure CFLAGS=\"-O2 {flags} $PLUGIN {arguments}\""));
        }
    }
}

#[apply(test!)]
fn documented_gates_reject_missing_copies_and_growth() {
    let sandbox = Sandbox::with_file("app.c", APP_SOURCE);
    sandbox.write_file("padding.c", "void padding(void) { __asm__(\".zero 4096\"); }");
    let run_gates = |status: i32, extra_arguments: &str| {
        let build_command = format!("gcc -O2 app.c $PLUGIN $ARG-record $ARG-auto {extra_arguments} -o app");
        sandbox.expect_status(status, &format!("{build_command}; {}", read_snippet("Gates"))).stdout
    };
    assert_contains(&run_gates(0, "padding.c"), "Passed");
    assert_contains(&run_gates(1, "padding.c $ARG-auto=off"), "[no-copies]");
    sandbox.run_ok("for n in {1..20}; do sed \"s/count(/count$n(/; s/total = 0/total = $n/\" app.c | sed -n 3,7p; done > loops.c");
    assert_contains(&run_gates(1, "loops.c"), "the limit is 25% [growth]");
}

#[apply(test!)]
fn documented_level_loop_runs_original_then_copy() {
    let sandbox = Sandbox::with_file("app.c", APP_SOURCE);
    sandbox.write_file(
        "Makefile",
        "check:\n\t@qemu-x86_64 -cpu Haswell -d in_asm -D trace ./app; cat trace\n\t@echo Done\n",
    );
    let traces = sandbox
        .run_ok(&format!("gcc -O2 app.c $PLUGIN $ARG-auto -o app; {}", read_snippet("Testing each level")));
    let is_copy_executed: Vec<bool> =
        traces.split_terminator("Done\n").map(|trace| trace.contains(COPY_SUFFIX)).collect();
    assert_eq!(is_copy_executed, [false, true]);
}

fn run_gdb(sandbox: &Sandbox) -> String {
    sandbox
        .run(&format!("gcc -O2 -g app.c $PLUGIN $ARG-auto -o app; {}", read_snippet("perf and gdb")))
        .stdout
}

#[apply(test!)]
fn gdb_breakpoint_covers_original_and_copy() {
    assert_contains(&run_gdb(&Sandbox::with_file("app.c", APP_SOURCE)), "count. (2 locations)");
}

#[apply(test!)]
fn gdb_stops_in_copy_on_x86_64_v3_cpu() {
    let sandbox = Sandbox::with_file("app.c", APP_SOURCE);
    let loader_help = sandbox.run_ok("/lib64/ld-linux-x86-64.so.2 --help");
    require(loader_help.contains("x86-64-v3 (supported"), "needs a CPU with x86-64-v3");
    assert_contains(&run_gdb(&sandbox), COPY_SUFFIX);
}

#[apply(test!)]
fn musl_runs_copies_but_not_target_clones() {
    let sandbox = create_build_root();
    let run = "qemu-x86_64 -cpu Haswell -d in_asm -D trace ./app; cat trace";
    assert_contains(
        &sandbox.run_ok(&format!("{USE_STAGED_PLUGIN}; {}{run}", read_snippet("musl"))),
        COPY_SUFFIX,
    );
    sandbox.write_file("cloned.c", APP_SOURCE.replace("noinline", "target_clones(\"default\", \"popcnt\")"));
    sandbox.expect_stderr(127, "musl-gcc -O2 cloned.c -o cloned; ./cloned", "unsupported relocation");
}
