//! Runs the commands in docs/setup.md verbatim.

use crate::support::{POPCOUNT_SOURCE, Sandbox, assert_contains, read_doc_snippet};

/// Creates a project with `files`, runs `setup_script`, then runs the commands under `heading`.
fn run_instructions(heading: &str, files: &[(&str, &str)], setup_script: &str) {
    let sandbox = Sandbox::new();
    sandbox.install_shared_plugin();
    sandbox
        .run_ok(&format!("mkdir app; echo '{POPCOUNT_SOURCE} int main(void) {{ return 0; }}' > app/app.c"));
    for (name, contents) in files {
        sandbox.write_file(&format!("app/{name}"), contents);
    }
    let stdout =
        sandbox.run_ok(&format!("cd app\n{setup_script}\n{}", read_doc_snippet("setup.md", heading)));
    assert_contains(&stdout, "3 variants of 1 function");
}

#[apply(test!)]
fn make_instructions_produce_report() {
    run_instructions("Make", &[("Makefile", "app: app.c\n")], "");
}

#[apply(test!)]
fn cmake_instructions_produce_report() {
    let cmake_lists = "cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_executable(app app.c)\n";
    run_instructions("CMake", &[("CMakeLists.txt", cmake_lists)], "");
}

#[apply(test!)]
fn meson_instructions_produce_report() {
    let meson_build = "project('app', 'c', default_options: ['b_lto=true'])\nexecutable('app', 'app.c', export_dynamic: true)\n";
    run_instructions("Meson", &[("meson.build", meson_build)], "");
}

#[apply(test!)]
fn autotools_instructions_produce_report() {
    let configure_ac = "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    run_instructions(
        "Autotools",
        &[("configure.ac", configure_ac), ("Makefile.am", "bin_PROGRAMS = app\n")],
        "autoreconf -i",
    );
}
