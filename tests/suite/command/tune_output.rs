//! `tune` preserves existing data at its output path, and leaves no process running.

use crate::support::{Sandbox, assert_contains};

const OTHER_ENTRIES: &str = "version = 1
[[function]]\nname = 'never_called'\nvariants = ['default'] # Keep it small.
[[function]]\nname = 'in_another_program'\ncopies = ['sve2']\n";

const TUNE_COMMAND: &str = "clonescan tune --runs 6";

fn build_trial() -> Sandbox {
    let sandbox = Sandbox::with_file("my.plan", OTHER_ENTRIES);
    sandbox.run_ok("$GCC -O2 -w -pthread programs/tuned.c $PLUGIN $ARG-auto $ARG-trial -o trial");
    sandbox
}

#[apply(test!)]
fn concurrent_add_preserves_unmeasured_entries_and_symlink() {
    let sandbox = build_trial();
    let plan = sandbox.run_ok(&format!(
        "ln -s my.plan link; chmod 640 my.plan
         {TUNE_COMMAND} --add -o link -- ./trial 2000 > /dev/null & {TUNE_COMMAND} --add -o link -- ./trial 2001 > /dev/null; wait $!
         test -L link; stat -c %a my.plan; cat my.plan"
    ));
    for expected in [
        "640\n",
        "# Keep it small.\n[[function]]\nname = \"never_called",
        "never_called\"\nvariants = [\"default\"]",
        "copies = [\"sve2\"]",
        "./trial 2000",
        "./trial 2001",
    ] {
        assert_contains(&plan, expected);
    }
}

#[apply(test!)]
fn output_that_is_not_a_plan_is_not_replaced() {
    let sandbox = Sandbox::with_file("x.c", "int x;");
    sandbox.expect_stderr(
        2,
        &format!("{TUNE_COMMAND} -o x.c -- true"),
        "not a file that this command writes",
    );
    sandbox.expect_stderr(2, &format!("mkfifo pipe; {TUNE_COMMAND} -o pipe -- true"), "not a regular file");
    assert_eq!(sandbox.run_ok("cat x.c"), "int x;");
}

#[apply(test!)]
fn sigterm_terminates_workload_descendants() {
    let sandbox = build_trial();
    sandbox.expect_stderr(
        2,
        &format!("{TUNE_COMMAND} -o my.plan -- sh -c 'sleep 60 & echo $! > pid; kill $PPID; wait'"),
        "interrupted",
    );
    sandbox.run_ok(
        "timeout 10 sh -c \"while grep -qs '^State:.[RSD]' /proc/$(cat pid)/status; do sleep 0.1; done\"",
    );
    assert_eq!(sandbox.run_ok("cat my.plan"), OTHER_ENTRIES);
}

#[apply(test!)]
fn ignored_sighup_stays_ignored() {
    build_trial()
        .run_ok(&format!("nohup {TUNE_COMMAND} -o new.plan -- sh -c 'kill -HUP $PPID; ./trial 2000'"));
}
