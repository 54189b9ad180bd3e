//! `clonescan check`: exit statuses, baselines, limits, and builds through ccache and distcc.

use std::net::TcpListener;

use crate::support::{POPCOUNT_SOURCE, Sandbox, assert_contains};

const RECORD_COMMAND: &str = "$GCC -O2 -c x.c $PLUGIN $ARG-record";

#[apply(test!)]
fn exit_status_distinguishes_clean_redundant_and_no_data() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    assert_contains(
        &sandbox.expect_status(1, &format!("{RECORD_COMMAND}; clonescan check x.o")).stdout,
        "x.c:2: bits has 1 redundant",
    );
    sandbox.run_ok(&format!("{RECORD_COMMAND} $ARG-prune; clonescan check x.o"));
    sandbox.run_ok(&format!("echo 'int x;' > x.c; {RECORD_COMMAND}; clonescan check x.o"));
    sandbox.expect_stderr(2, "$GCC -c x.c; clonescan check x.o", "no clonescan record");
    sandbox.expect_stderr(2, "mkdir empty; clonescan check empty", "found no clonescan records");
    sandbox.expect_stderr(2, "clonescan check missing", "missing");
}

#[apply(test!)]
fn baseline_tolerates_moved_lines_and_rejects_new_findings() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    sandbox.run_ok(&format!("{RECORD_COMMAND}; clonescan check x.o --write-baseline baseline"));
    sandbox.write_file("x.c", format!("\n\n\n{POPCOUNT_SOURCE}"));
    sandbox.run_ok(&format!("{RECORD_COMMAND}; clonescan check x.o --baseline baseline"));
    sandbox.write_file(
        "x.c",
        format!("{POPCOUNT_SOURCE}{}", POPCOUNT_SOURCE.replace("bits", "more").replace("(x);", "(~x);")),
    );
    let stdout = sandbox
        .expect_status(1, &format!("{RECORD_COMMAND}; clonescan check x.o --baseline baseline"))
        .stdout;
    assert!(stdout.contains("more has") && !stdout.contains("bits has"), "{stdout}");
    sandbox.expect_stderr(2, "clonescan check x.o --baseline x.c", "x.c: not a baseline");
}

#[apply(test!)]
fn options_limit_wasted_bytes_and_deny_findings() {
    let sandbox = Sandbox::with_file("x.c", &POPCOUNT_SOURCE.replace("sse3", "bmi2"));
    sandbox.run_ok(RECORD_COMMAND);
    let wasted_bytes = sandbox.get_report("x.o")["totals"]["wasted_bytes"].as_u64().unwrap();
    sandbox.run_ok(&format!("clonescan check x.o --max-wasted-bytes {wasted_bytes} --deny lost-inlining"));
    sandbox.expect_status(1, &format!("clonescan check x.o --max-wasted-bytes {}", wasted_bytes - 1));
    sandbox
        .expect_status(1, &format!("clonescan check x.o --max-wasted-bytes {wasted_bytes} --deny shadowing"));
}

#[apply(test!)]
fn ccache_hit_gives_same_result() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    let script =
        format!("export CCACHE_DIR=$PWD/cache; rm -f x.o; ccache {RECORD_COMMAND}; clonescan check x.o");
    assert_eq!(sandbox.expect_status(1, &script).stdout, sandbox.expect_status(1, &script).stdout);
    assert_contains(&sandbox.run_ok("CCACHE_DIR=$PWD/cache ccache --print-stats"), "direct_cache_hit\t1");
}

/// distccd rejects `-fplugin` from a client, so a compiler wrapper on the server loads the plugin.
#[apply(test!)]
fn distccd_build_gives_same_result() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    let local = sandbox.expect_status(1, &format!("{RECORD_COMMAND}; clonescan check x.o")).stdout;
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let remote = sandbox.expect_status(1, &format!(
        "rm x.o; chmod 755 .; cp --remove-destination \"$(readlink libclonescan.so)\" .
         printf '#!/bin/sh\\nexec gcc %s \"$@\"\\n' \"$PLUGIN $ARG-record\" > gcc-clonescan; chmod +x gcc-clonescan
         distccd --daemon --no-detach --listen 127.0.0.1 --port {port} --allow 127.0.0.1 --enable-tcp-insecure --log-stderr >log 2>&1 &
         trap 'kill $!' EXIT
         for _ in $(seq 100); do (: </dev/tcp/127.0.0.1/{port}) 2>/dev/null && break; sleep 0.1; done
         DISTCC_DIR=$PWD DISTCC_HOSTS=127.0.0.1:{port} DISTCC_FALLBACK=0 distcc $PWD/gcc-clonescan -O2 -c x.c -o x.o
         clonescan check x.o"
    ));
    assert_eq!(remote.stdout, local, "{}", remote.stderr);
}

#[apply(test!)]
fn each_build_of_same_function_is_checked() {
    let sandbox = Sandbox::with_file("x.c", &POPCOUNT_SOURCE.replace("\"sse3\",", "EXTRA_TARGET"));
    sandbox.run_ok(&format!(
        "{RECORD_COMMAND} -DEXTRA_TARGET= -o a.o; {RECORD_COMMAND} -DEXTRA_TARGET='\"sse3\",' $ARG-prune -o b.o; clonescan check a.o b.o"
    ));
    for flags in ["-DEXTRA_TARGET='\"sse3\",'", "-DEXTRA_TARGET= -mpopcnt"] {
        sandbox.expect_status(1, &format!("{RECORD_COMMAND} {flags} -o c.o; clonescan check a.o b.o c.o"));
    }
}

#[apply(test!)]
fn check_works_when_thread_creation_fails() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    sandbox.run_ok(RECORD_COMMAND);
    for limit in ["RUST_MIN_STACK=999999999999999", "ulimit -v 100000; RAYON_NUM_THREADS=64"] {
        assert_contains(
            &sandbox.expect_status(1, &format!("{limit} clonescan check x.o")).stdout,
            "1 redundant",
        );
    }
}
