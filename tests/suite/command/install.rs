//! `clonescan install`, `uninstall` and `flags`, the Debian package, and `cargo install`.

use std::time::Duration;

use crate::support::{POPCOUNT_SOURCE, Sandbox, assert_contains};

const CARGO_BUILD_TIMEOUT: Duration = Duration::from_mins(40);

#[apply(test!)]
fn flags_reports_missing_or_stale_plugin() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    sandbox.expect_stderr(2, "clonescan flags", "run `clonescan install");
    sandbox.expect_stderr(
        0,
        "clonescan install; cd /; g++ -O2 $(clonescan flags --gcc g++) -c $OLDPWD/x.c -o /dev/null",
        "redundant",
    );
    sandbox.write_file("upgraded", "#!/bin/sh\ngcc \"$@\" | sed '1s/^gcc .*/& patched/'\n");
    sandbox.expect_stderr(2, "chmod +x upgraded; clonescan flags --gcc ./upgraded", "is stale");
    sandbox.expect_stderr(2, "clonescan uninstall; clonescan flags", "no plugin is installed");
}

#[apply(test!)]
fn unusable_compiler_error_names_cause() {
    let sandbox = Sandbox::with_file(
        "gcc-without-headers",
        "#!/bin/sh\n[ \"$1\" = -print-file-name=plugin ] && echo plugin || gcc \"$@\"\n",
    );
    sandbox.expect_stderr(
        2,
        "chmod +x gcc-without-headers; clonescan install --gcc ./gcc-without-headers",
        "-plugin-dev",
    );
    sandbox.expect_stderr(2, "clonescan install --gcc ./gcc-without-headers --destdir stage", "-plugin-dev");
    sandbox.expect_stderr(2, "clonescan install --gcc no-such-cc", "cannot run no-such-cc");
}

/// Makes GCC search `stage` first, as if its files were installed.
pub const USE_STAGED_PLUGIN: &str = "export LIBRARY_PATH=$(echo $PWD/stage/usr/lib*/gcc)";

#[apply(test!)]
fn staged_plugin_loads_by_short_name() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    let plugin_directory =
        format!("stage{}", sandbox.run_ok("realpath $(gcc -print-file-name=plugin)").trim());
    let list_files = || sandbox.run_ok("find * -type f ! -name x.c | sort");
    sandbox.run_ok("HOME=$PWD/home DESTDIR=overridden clonescan install --destdir stage");
    assert_eq!(
        list_files(),
        format!(
            "{plugin_directory}/libclonescan-auto.specs\n{plugin_directory}/libclonescan.so\n{plugin_directory}/libclonescan.stamp\n"
        )
    );

    let compile_command = "gcc -O2 -fplugin=libclonescan $ARG-warn -Werror -c x.c -o /dev/null";
    sandbox.expect_stderr(1, &format!("{USE_STAGED_PLUGIN}; {compile_command}"), "redundant");
    assert_contains(&sandbox.run_ok(&format!("{USE_STAGED_PLUGIN}; clonescan flags")), &plugin_directory);
    let invalidate_stamp = format!("echo old > {plugin_directory}/libclonescan.stamp");
    sandbox.expect_stderr(
        2,
        &format!("{invalidate_stamp}; {USE_STAGED_PLUGIN}; clonescan flags"),
        "is stale",
    );

    sandbox.run_ok(&format!("touch {plugin_directory}/other.so; DESTDIR=stage clonescan uninstall"));
    assert_eq!(list_files(), format!("{plugin_directory}/other.so\n"));
    sandbox.expect_stderr(2, "DESTDIR= clonescan uninstall", "data/clonescan");
    sandbox.expect_stderr(2, "DESTDIR=x.c clonescan install", "cannot create x.c/");
}

/// Makes release builds unoptimized, and shares their dependencies between tests, which saves minutes.
const UNOPTIMIZED_BUILD: &str = concat!(
    "export CARGO_TARGET_DIR='",
    env!("CARGO_TARGET_TMPDIR"),
    "/install' CARGO_PROFILE_RELEASE_OPT_LEVEL=0
    export CARGO_BUILD_BUILD_DIR=$CARGO_TARGET_DIR CARGO_PROFILE_CORE_LTO=off"
);

#[apply(test!)]
#[ignore = "slow; scripts/matrix runs it"]
fn deb_is_complete_and_depends_on_exact_gcc() {
    let mut sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    sandbox.timeout = CARGO_BUILD_TIMEOUT;
    let clear_identity =
        "unset DEBFULLNAME DEBEMAIL; GIT_DIR=none GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1";
    sandbox.expect_stderr(2, &format!("{clear_identity} project/scripts/deb ."), "DEBEMAIL");
    sandbox.run_ok(&format!(
        "{UNOPTIMIZED_BUILD}; umask 077; export DPKG_DEB_COMPRESSOR_TYPE=none
         DEBFULLNAME=Tester DEBEMAIL=tester@example.org project/scripts/deb ."
    ));
    let get_field = |name: &str| sandbox.run_ok(&format!("dpkg-deb --field *.deb {name}"));
    assert_eq!(get_field("Maintainer"), "Tester <tester@example.org>\n");
    assert_contains(
        &get_field("Depends"),
        &sandbox.run_ok("dpkg-query -Wf '(= ${Version})' gcc-$(gcc -dumpversion)"),
    );
    assert_contains(&get_field("Depends"), "libc6 (>= ");
    for line in sandbox.run_ok("dpkg-deb --contents *.deb").lines() {
        assert!(&line[7..9] == "r-" && line.contains(" root/root "), "{line}");
    }

    sandbox.run_ok("dpkg-deb --extract *.deb stage");
    let run_in_share_directory = |command: &str| sandbox.run_ok(&format!("cd stage/usr/share; {command}"));
    assert_contains(&run_in_share_directory("zcat man/man1/clonescan.1.gz"), "destdir");
    assert_contains(&run_in_share_directory("cat bash-completion/completions/clonescan"), "--destdir");
    assert_contains(&run_in_share_directory("cat doc/clonescan/copyright"), "with or without fee");
    assert_contains(
        &run_in_share_directory("zcat doc/clonescan/crate-licences.gz"),
        "Permission is hereby granted",
    );
    for flag in ["-fplugin=libclonescan", "$(stage/usr/bin/clonescan flags)"] {
        sandbox.expect_stderr(0, &format!("{USE_STAGED_PLUGIN}; gcc -O2 {flag} -c x.c"), "redundant");
    }
}

#[apply(test!)]
#[ignore = "needs a second compiler; scripts/matrix runs it"]
fn mismatched_gcc_error_explains_rebuild() {
    Sandbox::with_file("x.c", POPCOUNT_SOURCE).expect_stderr(
        1,
        "$CLONESCAN_OTHER_GCC $PLUGIN -c x.c",
        "rebuild it with `clonescan install",
    );
}

/// `setup_script` must set `$FROM` to the source arguments of `cargo install`. The checkout is deleted before
/// the command runs.
fn assert_cargo_install_works(setup_script: &str) {
    let mut sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    sandbox.timeout = CARGO_BUILD_TIMEOUT;
    let output = sandbox.expect_status(
        0,
        &format!(
            "mkdir checkout home
         (cd project; git ls-files -coz --exclude-standard | tar -c --null -T-) | tar -xC checkout
         cd checkout; git init -q; git add .; git -c user.name=test -c user.email=test commit -qm test
         {UNOPTIMIZED_BUILD}
         {setup_script}
         cargo install -q --locked --root ../home $FROM
         cd ..; rm -rf checkout
         unset XDG_DATA_HOME; export HOME=$PWD/home PATH=$PWD/home/bin:/usr/bin:/bin
         for cc in gcc $CLONESCAN_OTHER_GCC; do clonescan install --gcc $cc; done
         for cc in gcc $CLONESCAN_OTHER_GCC; do $cc -O2 $(clonescan flags --gcc $cc) -c x.c; done"
        ),
    );
    assert_contains(&output.stdout, "/home/.local/share/clonescan/");
    assert_eq!(output.stderr.matches("bits has 1 redundant variant").count(), 2, "{}", output.stderr);
}

#[apply(test!)]
#[ignore = "needs a second compiler; scripts/matrix runs it"]
fn cargo_install_works_from_git_url() {
    assert_cargo_install_works("FROM=\"--git file://$PWD\"");
}

#[apply(test!)]
#[ignore = "needs a second compiler; scripts/matrix runs it"]
fn cargo_install_works_from_packaged_crate() {
    assert_cargo_install_works(
        "cargo package -q --no-verify; mkdir crate; tar -xf \"$CARGO_TARGET_DIR\"/package/*.crate -C crate --strip-components=1; FROM='--path crate'",
    );
}

#[apply(test!)]
fn specs_flag_loads_plugin_from_any_directory() {
    let sandbox =
        Sandbox::with_file("x.c", "void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] *= n; }");
    sandbox.write_file("a 100% plan", "version = 1\n[[function]]\nname = 'f'\ncopies = ['v2']");
    let compile_with_specs = |arguments: &str, extra_flags: &str| {
        sandbox.run_ok(&format!("flag=$(clonescan flags --specs {arguments}); cd /; gcc -O2 $flag $flag {extra_flags} -S $OLDPWD/x.c -o -"))
    };
    sandbox.install_shared_plugin();
    assert_contains(&compile_with_specs("'plan=a 100% plan' record", ""), "f.auto_x86_64_v2");
    assert!(!compile_with_specs("auto", "$ARG-auto=off").contains("f.auto_"));
    sandbox.expect_stderr(2, "clonescan flags --specs atuo", "unknown argument `atuo`");
}
