//! Converts an entry of a compilation database into a command that records its translation unit.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::arguments::{
    MAX_RESPONSE_FILE_DEPTH, expand_response_files, filter_arguments, list_auxiliary_name_arguments,
};
use crate::install;
use crate::process::{ProcessError, run_command};
use crate::text::is_listed;

const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];

/// The suffixes that GCC's manual lists for C, C++ and Fortran.
const SOURCE_SUFFIXES: &str = "c i cc cp cxx cpp CPP c++ C ii cppm cxxm c++m ccm ixx mpp \
    f for ftn fi F FOR fpp FPP FTN f90 f95 f03 f08 fii F90 F95 F03 F08";

/// The values of `-x` that generate code. A header is only precompiled.
const LANGUAGES: &str = "c cpp-output c++ c++-cpp-output c++-module f77 f77-cpp-input f95 f95-cpp-input";

/// Environment variables that make the preprocessor write a dependency file.
const DEPENDENCY_VARIABLES: [&str; 2] = ["DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"];

#[derive(Debug, thiserror::Error)]
pub enum EntryError {
    #[error("the entry has no `arguments`, and no `command` with balanced quotes")]
    NoCommand,
    #[error("its directory {directory} does not exist")]
    NoDirectory { directory: PathBuf },
    #[error("its command names no compiler")]
    NoCompiler,
    #[error("cannot read the response file {name}")]
    UnreadableResponseFile { name: String, source: io::Error },
    #[error("its response files include each other, to a depth of {}", MAX_RESPONSE_FILE_DEPTH)]
    ResponseFileDepth,
}

#[derive(serde::Deserialize)]
pub struct DatabaseEntry {
    pub directory: PathBuf,
    pub file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

pub struct Job {
    pub directory: PathBuf,
    pub source: PathBuf,
    pub compiler: PathBuf,
    environment: Vec<(String, String)>,
    arguments: Vec<String>,
    /// The value of the command's `-fmodule-mapper=`.
    pub module_mapper: Option<String>,
}

impl DatabaseEntry {
    fn split_command(&self) -> Option<Vec<String>> {
        self.arguments.clone().or_else(|| shlex::split(self.command.as_ref()?))
    }

    /// Whether it compiles C, C++ or Fortran, according to its `-x` option or else its file's suffix.
    pub fn has_supported_language(&self) -> bool {
        match self.split_command().as_deref().and_then(find_language) {
            Some(language) => is_listed(LANGUAGES, language),
            None => self
                .file
                .extension()
                .is_some_and(|suffix| is_listed(SOURCE_SUFFIXES, &suffix.to_string_lossy())),
        }
    }
}

fn find_language(arguments: &[String]) -> Option<&str> {
    let index = arguments.iter().position(|argument| argument.starts_with("-x"))?;
    let language = if arguments[index] == "-x" { arguments.get(index + 1)? } else { &arguments[index][2..] };
    (language != "none").then_some(language)
}

/// Splits a shell assignment, `NAME=VALUE`.
fn parse_assignment(token: &str) -> Option<(&str, &str)> {
    token
        .split_once('=')
        .filter(|(name, _)| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}

impl Job {
    /// `directory` is `entry.directory`, resolved against the location of the database.
    pub fn new(entry: &DatabaseEntry, directory: &Path) -> Result<Self, EntryError> {
        let mut tokens = entry.split_command().ok_or(EntryError::NoCommand)?.into_iter();
        if !directory.is_dir() {
            return Err(EntryError::NoDirectory { directory: directory.into() });
        }
        let mut environment = Vec::new();
        let compiler = loop {
            let token = tokens.next().ok_or(EntryError::NoCompiler)?;
            if let Some((name, value)) = parse_assignment(&token) {
                if !DEPENDENCY_VARIABLES.contains(&name) {
                    environment.push((name.to_owned(), value.to_owned()));
                }
            } else if !LAUNCHERS.iter().any(|launcher| Path::new(&token).ends_with(launcher)) {
                break token;
            }
        };
        let compiler = if compiler.contains('/') { directory.join(compiler) } else { compiler.into() };

        let original = expand_response_files(tokens.collect(), directory, 0)?;
        let module_mapper = original
            .iter()
            .rev()
            .find_map(|argument| argument.strip_prefix("-fmodule-mapper="))
            .map(str::to_owned);
        let mut arguments = filter_arguments(&original);
        if original
            .iter()
            .any(|argument| argument.starts_with("-fprofile-use") || argument == "-fbranch-probabilities")
        {
            arguments.extend(list_auxiliary_name_arguments(&original, &entry.file));
        }
        Ok(Self {
            directory: directory.into(),
            source: directory.join(&entry.file),
            compiler,
            environment,
            arguments,
            module_mapper,
        })
    }

    pub fn uses_modules(&self) -> bool {
        self.arguments.iter().any(|argument| matches!(argument.as_str(), "-fmodules" | "-fmodules-ts"))
    }

    /// `module_mapper` is the mapper file for a job that uses C++ modules.
    pub fn compile_object(
        &self,
        plugin: &Path,
        object: &Path,
        module_mapper: Option<&Path>,
    ) -> Result<(), ProcessError> {
        let mut command = Command::new(&self.compiler);
        command
            .current_dir(&self.directory)
            .envs(self.environment.iter().cloned())
            .env("CCACHE_DISABLE", "1");
        command.args(&self.arguments).arg(install::format_plugin_flag(plugin));
        command.args(module_mapper.map(|path| format!("-fmodule-mapper={}", path.display())));
        command.args(["-fplugin-arg-libclonescan-record", "-w", "-g0", "-c", "-o"]).arg(object);
        // gfortran writes modules to the working directory unless -J names another.
        if self.compiler.to_string_lossy().contains("fortran") {
            command.arg("-J").arg(object.parent().unwrap_or(object));
        }
        run_command(&mut command).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_entry(file: &str, command: &str) -> DatabaseEntry {
        DatabaseEntry {
            directory: "/".into(),
            file: file.into(),
            command: Some(command.into()),
            arguments: None,
        }
    }

    fn create_job(command: &str) -> Result<Job, EntryError> {
        Job::new(&create_entry("a.c", command), Path::new("/"))
    }

    #[test]
    fn job_removes_output_and_lto_options() {
        let job =
            create_job("gcc -O2 -flto -MD -MF a.d -Werror --coverage -fplugin=libclonescan.so -c a.c -o a.o");
        assert_eq!(job.unwrap().arguments, ["-O2", "-fprofile-arcs", "-c", "a.c"]);
    }

    #[test]
    fn job_skips_launchers_and_keeps_environment() {
        let job =
            create_job("env CPATH=inc DEPENDENCIES_OUTPUT=a.d /usr/bin/ccache bin/gcc -DX=1 a.c").unwrap();
        assert_eq!(job.compiler, Path::new("/bin/gcc"));
        assert_eq!(job.environment, [("CPATH".to_owned(), "inc".to_owned())]);
        assert_eq!(job.arguments, ["-DX=1", "a.c"]);
    }

    #[test]
    fn job_with_profile_preserves_auxiliary_name() {
        let job = create_job("gcc -fprofile-use a.c -o out/b.o").unwrap();
        assert_eq!(job.arguments, ["-fprofile-use", "a.c", "-dumpdir", "out/", "-dumpbase", "b"]);
    }

    #[test]
    fn job_with_malformed_command_is_error() {
        assert!(matches!(create_job("gcc 'a.c"), Err(EntryError::NoCommand)));
        assert!(matches!(create_job("A=1 ccache"), Err(EntryError::NoCompiler)));
    }

    #[test]
    fn language_option_overrides_suffix() {
        assert!(create_entry("a.inc", "gcc -x c a.inc").has_supported_language());
        assert!(create_entry("a.c", "gcc -x none a.c").has_supported_language());
        assert!(!create_entry("a.c", "gcc -xc-header a.c").has_supported_language());
        assert!(!create_entry("a.S", "gcc a.S").has_supported_language());
    }
}
