//! The compiler under test, and `Sandbox`: a temporary directory in which a test runs shell scripts.
//!
//! ```text
//! let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
//! sandbox.run_ok("$GCC -O2 -c x.c $PLUGIN $ARG-record");
//! sandbox.expect_status(1, "clonescan check x.o");
//! ```

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::require;

pub const PROJECT_ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The default limit on the run time of a child process.
pub const PROCESS_TIMEOUT: Duration = Duration::from_mins(10);

/// On x86-64, `bits` has one redundant variant (sse3) and one useful variant (popcnt).
pub const POPCOUNT_SOURCE: &str = "__attribute__((target_clones(\"default\", \"sse3\", \"popcnt\")))
int bits(unsigned x) { return __builtin_popcount(x); }\n";

/// On each architecture, every variant of `next` is redundant.
pub const INCREMENT_SOURCE: &str =
    "#include \"programs/targets.h\"\nCLONED int next(int x) { return x + 1; }\n";

pub struct Compiler {
    command: String,
    pub architecture: String,
    pub major_version: u32,
    /// Command prefixes that run a program on an old emulated CPU, on a new one and, for x86-64, natively.
    pub cpu_runners: Vec<String>,
}

/// The compiler named by `CLONESCAN_TEST_GCC`, or else `gcc`.
pub static GCC: LazyLock<Compiler> = LazyLock::new(|| {
    let command = env::var("CLONESCAN_TEST_GCC").unwrap_or("gcc".into());
    let query_compiler = |option: &str| {
        let output = run_with_timeout(PROCESS_TIMEOUT, &[&command, option], |_| {});
        assert_eq!(output.status, 0, "`{command} {option}` failed: {}", output.stderr);
        output.stdout.trim().to_owned()
    };
    let find_library_directory = |library: &str| {
        let path = fs::canonicalize(query_compiler(&format!("-print-file-name={library}"))).unwrap();
        path.parent().unwrap().display().to_string()
    };
    let format_cross_runners = |qemu: &str, cpus: [&str; 2]| {
        let (libc, runtime) = (find_library_directory("libc.so.6"), find_library_directory("libstdc++.so.6"));
        cpus.map(|cpu| format!("{qemu} -cpu {cpu} -L {libc}/.. -E LD_LIBRARY_PATH={runtime}:{libc}:."))
            .to_vec()
    };
    let architecture = query_compiler("-dumpmachine").split('-').next().unwrap().to_owned();
    let cpu_runners = match architecture.as_str() {
        "aarch64" => format_cross_runners("qemu-aarch64", ["cortex-a57", "max"]),
        "powerpc64le" => format_cross_runners("qemu-ppc64le", ["power8", "power10"]),
        _ => ["qemu-x86_64 -cpu qemu64", "qemu-x86_64 -cpu Haswell", ""].map(String::from).to_vec(),
    };
    let major_version = query_compiler("-dumpfullversion").split('.').next().unwrap().parse().unwrap();
    Compiler { command, architecture, major_version, cpu_runners }
});

impl Compiler {
    pub fn is_x86(&self) -> bool {
        self.architecture == "x86_64"
    }

    pub fn has_auto_support(&self) -> bool {
        self.architecture != "powerpc64le"
    }

    /// Returns the command of the driver `name`, such as `g++`, in the same toolchain.
    fn get_driver(&self, name: &str) -> String {
        let (prefix, suffix) = self.command.rsplit_once("gcc").unwrap();
        format!("{prefix}{name}{suffix}")
    }
}

pub fn require_architecture(architecture: &str) {
    require(GCC.architecture == architecture, &format!("needs a compiler for {architecture}"));
}

pub fn require_x86() {
    require_architecture("x86_64");
}

pub fn require_auto_support() {
    require(GCC.has_auto_support(), &format!("auto does not support {}", GCC.architecture));
}

pub fn require_gcc_version(min_major_version: u32) {
    require(GCC.major_version >= min_major_version, &format!("needs GCC {min_major_version} or later"));
}

#[derive(Debug)]
pub struct ProcessOutput {
    /// The exit status, or -1 if a signal terminated the process.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the command line `arguments`. After `timeout`, kills its process group and panics.
#[track_caller]
fn run_with_timeout(
    timeout: Duration,
    arguments: &[&str],
    configure: impl FnOnce(&mut Command),
) -> ProcessOutput {
    // With pipes, a descendant that outlives the process could block the read indefinitely.
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", &timeout.as_secs().to_string()]).args(arguments);
    command.stdin(Stdio::null()).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    configure(&mut command);
    let start_time = Instant::now();
    let status = command.status().unwrap().code().unwrap_or(-1);
    let (stdout, stderr) = (read_from_start(stdout), read_from_start(stderr));
    assert!(start_time.elapsed() < timeout, "{arguments:?} timed out after {timeout:?}\n{stdout}{stderr}");
    ProcessOutput { status, stdout, stderr }
}

fn read_from_start(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The result of one `clonescan install`, which compiles the shim and so takes seconds.
static SHARED_INSTALLATION: LazyLock<Sandbox> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.run_ok("clonescan install");
    sandbox
});

/// Statics are not dropped, so `main` calls this after the last test.
pub fn remove_shared_installation() {
    if let Some(sandbox) = LazyLock::get(&SHARED_INSTALLATION) {
        let _ = fs::remove_dir_all(sandbox.directory.path());
    }
}

pub struct Sandbox {
    directory: TempDir,
    /// The limit on the run time of each script.
    pub timeout: Duration,
}

impl Sandbox {
    /// Creates a directory with the symlinks `libclonescan.so`, `examples`, `programs` and `project`.
    pub fn new() -> Self {
        let directory = tempfile::Builder::new().prefix("test").tempdir().unwrap();
        let build_directory =
            env::var_os("CLONESCAN_TEST_BUILD").map_or(get_command_directory().into(), PathBuf::from);
        let symlinks = [
            (build_directory.join("libclonescan.so"), "libclonescan.so"),
            (build_directory.join("examples"), "examples"),
            (Path::new(PROJECT_ROOT).join("tests/programs"), "programs"),
            (PROJECT_ROOT.into(), "project"),
        ];
        for (target, name) in symlinks {
            assert!(target.exists(), "{} is missing; run scripts/test", target.display());
            std::os::unix::fs::symlink(target, directory.path().join(name)).unwrap();
        }
        Self { directory, timeout: PROCESS_TIMEOUT }
    }

    pub fn with_file(name: &str, contents: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write_file(name, contents);
        sandbox
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.get_path(name), contents).unwrap();
    }

    pub fn read_file(&self, name: &str) -> Vec<u8> {
        fs::read(self.get_path(name)).unwrap()
    }

    /// Has the effect of `clonescan install`, but copies a plugin that is built once for all tests.
    pub fn install_shared_plugin(&self) {
        self.run_ok(&format!("cp -a '{}' .", SHARED_INSTALLATION.get_path("data").display()));
    }

    /// Runs `script` with `bash -e -o pipefail`. `$GCC` and `$GXX` are the compiler drivers, `$PLUGIN` is the
    /// flag that loads the plugin, and `$ARG-x` passes it the argument `x`.
    #[track_caller]
    pub fn run(&self, script: &str) -> ProcessOutput {
        let search_path =
            [get_command_directory().into(), env::var_os("PATH").unwrap()].join(&OsString::from(":"));
        run_with_timeout(self.timeout, &["bash", "-e", "-o", "pipefail", "-c", script], |shell| {
            shell.current_dir(self.directory.path());
            shell.env("PATH", search_path).env("LC_ALL", "C").env("XDG_DATA_HOME", self.get_path("data"));
            shell.env("GCC", &GCC.command).env("GXX", GCC.get_driver("g++")).env("LD_LIBRARY_PATH", ".");
            shell.env("PLUGIN", format!("-fplugin={}", self.get_path("libclonescan.so").display()));
            shell.env("ARG", "-fplugin-arg-libclonescan");
        })
    }

    /// Runs `script`, and asserts that it exits with `status`.
    #[track_caller]
    pub fn expect_status(&self, status: i32, script: &str) -> ProcessOutput {
        let output = self.run(script);
        assert_eq!(output.status, status, "{script}\n{}{}", output.stdout, output.stderr);
        output
    }

    /// Runs `script`, asserts that it succeeds, and returns its standard output.
    #[track_caller]
    pub fn run_ok(&self, script: &str) -> String {
        self.expect_status(0, script).stdout
    }

    /// Runs `script`, and asserts that it exits with `status` and that its standard error contains `message`.
    #[track_caller]
    pub fn expect_stderr(&self, status: i32, script: &str, message: &str) {
        assert_contains(&self.expect_status(status, script).stderr, message);
    }

    /// Runs the compiler command `command` with the plugin, and returns the concatenated dump files.
    #[track_caller]
    pub fn compile_and_dump(&self, command: &str) -> String {
        self.run_ok(&format!("rm -f *.clonescan; {command} $PLUGIN $ARG-dump; cat *.clonescan"))
    }

    /// Returns the JSON report on `paths`.
    #[track_caller]
    pub fn get_report(&self, paths: &str) -> Value {
        serde_json::from_str(&self.run_ok(&format!("clonescan report --format json {paths}"))).unwrap()
    }

    /// Builds the program `reference` without the plugin and `candidate` with `plugin_arguments`, and asserts
    /// that their output is equal on each CPU. `build_script` must pass `$PLUGIN_FLAGS` and write `$OUT`.
    #[track_caller]
    pub fn assert_same_output(&self, build_script: &str, plugin_arguments: &str) {
        self.assert_same_output_for_each(build_script, &[plugin_arguments]);
    }

    /// Like `assert_same_output` for each of `argument_sets`, but builds and runs `reference` only once.
    #[track_caller]
    pub fn assert_same_output_for_each(&self, build_script: &str, argument_sets: &[&str]) {
        self.run_ok(&format!("OUT=reference PLUGIN_FLAGS=; {build_script}"));
        let expected_outputs: Vec<String> =
            GCC.cpu_runners.iter().map(|runner| self.run_ok(&format!("{runner} ./reference"))).collect();
        for arguments in argument_sets {
            self.run_ok(&format!(
                "OUT=candidate PLUGIN_FLAGS=\"$PLUGIN $ARG-record {arguments}\"; {build_script}"
            ));
            for (runner, expected) in GCC.cpu_runners.iter().zip(&expected_outputs) {
                let actual = self.run_ok(&format!("{runner} ./candidate"));
                assert_eq!(&actual, expected, "{build_script} with {arguments} on `{runner}`");
            }
        }
    }
}

fn get_command_directory() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_clonescan")).parent().unwrap()
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "`{expected}` is not in:\n{text}");
}

/// Maps each variant's symbol in `dump` to `identical`, `equivalent`, `marginal` or `useful`.
pub fn parse_verdicts(dump: &str) -> BTreeMap<String, &str> {
    let mut verdicts = BTreeMap::new();
    for line in dump.lines().filter(|line| line.starts_with("[PRUNE]") || line.starts_with("[NO PRUNE]")) {
        let (symbol, reason) = line.split_once(": ").unwrap().1.split_once(" (").unwrap();
        let verdict = ["identical", "equivalent", "marginal"]
            .into_iter()
            .find(|prefix| reason.starts_with(prefix))
            .unwrap_or("useful");
        assert_eq!(line.starts_with("[PRUNE]"), matches!(verdict, "identical" | "equivalent"), "{line}");
        assert_eq!(verdicts.insert(symbol.to_owned(), verdict), None, "second verdict for {symbol}: {line}");
    }
    verdicts
}

/// Returns the first code block after `heading` in `docs/{page}`.
pub fn read_doc_snippet(page: &str, heading: &str) -> String {
    let text = fs::read_to_string(format!("{PROJECT_ROOT}/docs/{page}")).unwrap();
    let Some((_, section)) = text.split_once(&format!("# {heading}\n")) else {
        panic!("docs/{page} has no heading `{heading}`");
    };
    section.split("```").nth(1).unwrap().split_once('\n').unwrap().1.to_owned()
}

/// Returns the documented script that fails if a dump under `build` reports a redundant variant.
pub fn read_grep_gate() -> String {
    format!("set +e; {}", read_doc_snippet("plugin.md", "A gate with grep"))
}
