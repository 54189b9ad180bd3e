//! `clonescan scan`, which recompiles the entries of a compilation database.

use serde_json::json;

use crate::support::{POPCOUNT_SOURCE, Sandbox, assert_contains};

#[apply(test!)]
fn scan_accepts_each_command_form_and_leaves_tree_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.run_ok("mkdir 'my build'");
    for name in ["a.c", "b b.c", "c.c"] {
        sandbox.write_file(&format!("my build/{name}"), POPCOUNT_SOURCE.replace("bits", "NAME"));
    }
    sandbox.write_file("my build/flags.rsp", "-O2\r\n\"-DNAME=third\" -o c.o\r\n");
    let build_directory = sandbox.get_path("my build");
    let mut entries = vec![
        json!({"directory": build_directory, "file": "a.c", "command": "ccache gcc -O2 -DNAME=first -MD -MF a.d -flto --coverage -o a.o -c a.c"}),
        json!({"directory": build_directory, "file": "b b.c", "arguments": ["gcc", "-DNAME=second", "-save-temps", "-gsplit-dwarf", "-fstack-usage", "-c", "b b.c"]}),
        json!({"directory": build_directory, "file": "c.c", "command": "gcc @flags.rsp -c c.c"}),
    ];
    sandbox.write_file("my build/compile_commands.json", json!(entries).to_string());
    let original_listing = sandbox.run_ok("ls -lR --full-time 'my build'");
    assert_contains(&sandbox.run_ok("clonescan scan -p 'my build'"), "9 variants of 3 functions in 3 units");
    assert_eq!(sandbox.run_ok("ls -lR --full-time 'my build'"), original_listing);

    // The first scan built a temporary plugin. The others use an installed one.
    sandbox.install_shared_plugin();
    assert_contains(&sandbox.expect_status(1, "clonescan scan -p 'my build' --check").stdout, "Failed with");
    sandbox.run_ok(
        "clonescan scan -p 'my build' --write-baseline baseline
        clonescan scan -p 'my build' --baseline baseline --format json | python3 -m json.tool",
    );

    entries.push(json!({"directory": build_directory, "file": "missing.c", "command": "gcc -c missing.c"}));
    sandbox.write_file("my build/compile_commands.json", json!(entries).to_string());
    let output = sandbox.expect_status(2, "clonescan scan -p 'my build'");
    assert_contains(&output.stderr, "missing.c was not scanned");
    assert_contains(&output.stdout, "3 functions");
}

#[apply(test!)]
fn invalid_database_error_names_cause() {
    let sandbox = Sandbox::new();
    sandbox.install_shared_plugin();
    sandbox.expect_stderr(2, "clonescan scan -p .", "compile_commands.json: No such file");
    sandbox.expect_stderr(2, "echo '[{' > compile_commands.json; clonescan scan -p .", "line 2");
    sandbox.expect_stderr(2, "echo '[]' > compile_commands.json; clonescan scan -p .", "lists no");
    let database = json!([{"directory": "/moved", "file": "a.c", "command": "gcc -c a.c"}]);
    sandbox.write_file("compile_commands.json", database.to_string());
    sandbox.expect_stderr(2, "clonescan scan -p .", "its directory /moved does not exist");
}

#[apply(test!)]
fn scan_accepts_fortran_suffixes_and_compiler_path_with_equals_sign() {
    let sandbox = Sandbox::with_file("a.c", POPCOUNT_SOURCE);
    sandbox.install_shared_plugin();
    sandbox.run_ok("mkdir v=12; ln -s $(command -v gcc) v=12/gcc; echo '      end' | tee b.F08 c.ftn");
    let create_entry = |file: &str, command: &str| json!({"directory": sandbox.get_path(""), "file": file, "command": format!("{command} -c {file}")});
    let entries = [
        create_entry("a.c", "LANG=C ./v=12/gcc -O2"),
        create_entry("b.F08", "gfortran"),
        create_entry("c.ftn", "gfortran"),
    ];
    sandbox.write_file("compile_commands.json", json!(entries).to_string());
    assert_contains(&sandbox.run_ok("clonescan scan -p ."), "in 3 units");
}

#[apply(test!)]
fn scan_preserves_environment_modules_and_profiles() {
    let attribute = "__attribute__((target_clones(\"default\", \"sse3\")))";
    let sandbox = Sandbox::with_file("user.cc", "import counter;\nint call() { return next(1); }");
    sandbox.write_file(
        "counter.cppm",
        format!("export module counter;\nexport {attribute} int next(int x) {{ return x + 1; }}"),
    );
    sandbox.write_file(
        "hot.c",
        "#include <hot.h>\nint a[999]; int main(int n, char **v) { while (n++ < 999) hot(a, n); }",
    );
    sandbox.run_ok("mkdir include objects");
    sandbox.write_file(
        "include/hot.h",
        format!("{attribute} void hot(int *a, int n) {{ for (int i = 0; i < n; i++) a[i] += n; }}"),
    );
    let compile_hot = "env CPATH=include gcc -O2 -c hot.c -o objects/renamed.o";
    sandbox.run_ok(&format!(
        "{compile_hot} -fprofile-generate; gcc -fprofile-generate objects/renamed.o; ./a.out"
    ));
    let entries = [
        ("user.cc", "g++ -std=c++20 -fmodules-ts -c user.cc".to_owned()),
        ("counter.cppm", "g++ -O2 -std=c++20 -fmodules-ts -x c++ -c counter.cppm".to_owned()),
        ("hot.c", format!("{compile_hot} -fprofile-use")),
    ];
    let database = entries.map(|(file, command)| json!({"directory": ".", "file": file, "command": command}));
    sandbox.write_file("compile_commands.json", serde_json::to_string(&database).unwrap());

    let files = sandbox.run_ok("find . -type f | sort");
    sandbox.install_shared_plugin();
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.run_ok("clonescan scan -p . --format json")).unwrap();
    assert_eq!(sandbox.run_ok("find . -type f ! -path './data/*' | sort"), files);
    assert_eq!(report["units"], 3);
    sandbox.run_ok(&format!("{compile_hot} -fprofile-use $PLUGIN $ARG-record"));
    assert_eq!(
        report["functions"][1]["variants"],
        sandbox.get_report("objects/renamed.o")["functions"][0]["variants"]
    );
}
