//! JSON and SARIF reports, shell completions and the manual page.

use serde_json::Value;

use crate::support::{POPCOUNT_SOURCE, Sandbox, assert_contains};

/// Builds `x.o`, whose file and function names need escaping in every format.
fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::with_file("x.cc", "#line 1 \"</script><b id=x>\\\"&.cc\"
        struct S { unsigned v; };
        __attribute__((target_clones(\"default\", \"sse3\", \"popcnt\"))) int operator<(S a, S b) { return __builtin_popcount(a.v ^ b.v); }
        __attribute__((target_clones(\"default\", \"popcnt\"))) int bits(unsigned x) { return __builtin_popcount(x); }
        void scale(int *p, int n) { for (int i = 0; i < n; i++) p[i] *= p[i]; }");
    sandbox.run_ok("$GXX -O3 -c x.cc $PLUGIN $ARG-record $ARG-auto");
    sandbox
}

const VALIDATE_COMMAND: &str = "/usr/bin/python3 -m jsonschema -i";

#[apply(test!)]
fn json_conforms_to_documented_schema() {
    let sandbox = create_sandbox();
    sandbox.run_ok(&format!(
        "clonescan report --format json x.o > x.json; {VALIDATE_COMMAND} x.json project/docs/report.schema.json"
    ));
    assert_eq!(sandbox.get_report("x.o")["functions"][0]["name"], "operator<(S, S)");
}

#[apply(test!)]
fn sarif_conforms_to_standard_schema() {
    let sandbox = create_sandbox();
    let metadata: Value =
        serde_json::from_str(&sandbox.run_ok("cd project; cargo metadata --locked --format-version 1"))
            .unwrap();
    let schema_package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "serde-sarif")
        .unwrap();
    let schema_path =
        schema_package["manifest_path"].as_str().unwrap().replace("Cargo.toml", "src/schema.json");
    let log = sandbox.run_ok(&format!(
        "clonescan report --format sarif x.o | tee x.sarif; {VALIDATE_COMMAND} x.sarif '{schema_path}'"
    ));
    let result = &serde_json::from_str::<Value>(&log).unwrap()["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "redundant");
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 2);
}

#[apply(test!)]
fn completions_and_manual_list_options() {
    let sandbox = Sandbox::new();
    assert_contains(&sandbox.run_ok("clonescan completions bash > c; bash -n c; cat c"), "--write-baseline");
    assert_contains(&sandbox.run_ok("clonescan man"), "write\\-baseline");
}

#[apply(test!)]
fn sarif_paths_are_relative_to_repository_root() {
    let sandbox = Sandbox::new();
    sandbox.run_ok(&format!(
        "git init -q; mkdir -p one two/deep build/two
         echo '{POPCOUNT_SOURCE}' > one/a.c; echo '{}' > two/a.c; echo '{}' > two/deep/b.c
         compile() {{ $GCC -O2 -fPIC $PLUGIN $ARG-record -c \"$@\"; }}
         (cd one; compile a.c); (cd two; compile a.c -o ../build/two/a.o); (cd build; compile $PWD/../two/deep/b.c)
         $GCC -shared one/a.o build/two/a.o build/b.o -o all.so",
        POPCOUNT_SOURCE.replace("bits", "second"),
        POPCOUNT_SOURCE.replace("bits", "third"),
    ));
    for command in
        ["clonescan report --format sarif .", "cd build; clonescan report --format sarif ../all.so"]
    {
        let run = serde_json::from_str::<Value>(&sandbox.run_ok(command)).unwrap()["runs"][0].clone();
        let get_uri =
            |result: &Value| result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].clone();
        let mut uris: Vec<_> = run["results"].as_array().unwrap().iter().map(get_uri).collect();
        uris.sort_by_key(Value::to_string);
        uris.dedup();
        assert_eq!(uris, ["one/a.c", "two/a.c", "two/deep/b.c"], "{command}");
        for field in ["shortDescription", "fullDescription", "help"] {
            assert!(run["tool"]["driver"]["rules"][0][field]["text"].is_string(), "{field}");
        }
    }
}
