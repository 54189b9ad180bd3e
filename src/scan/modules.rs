//! Maps C++ modules to compiled module interfaces (CMIs) for a scan.
//!
//! A module that a scanned unit provides gets a CMI in the scan's own directory, so that the build is not modified
//! and need not have run. Any other module, such as a header unit, keeps the CMI that the build made.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use walkdir::WalkDir;

use super::job::Job;

/// Where GCC keeps CMIs when it has no mapper.
const DEFAULT_REPOSITORY: &str = "gcm.cache";

/// Captures `export`, the module name and the partition name.
const MODULE_DECLARATION: &str = r"(?m)(?:^|;)\s*(export\s+)?module\s+([\w.]+)\s*(?::\s*([\w.]+))?";

pub struct ModuleMap {
    /// The scan's own CMI for each module that a job provides.
    provided_modules: BTreeMap<String, PathBuf>,
}

impl ModuleMap {
    pub fn new<'j>(jobs: impl Iterator<Item = &'j Job>, cmi_directory: &Path) -> Self {
        let declaration = Regex::new(MODULE_DECLARATION).expect("the pattern is valid");
        let mut provided = BTreeMap::new();
        for job in jobs.filter(|job| job.uses_modules()) {
            let source = String::from_utf8_lossy_owned(fs::read(&job.source).unwrap_or_default());
            for captures in declaration.captures_iter(&source) {
                let name = match (captures.get(1), captures.get(3)) {
                    (_, Some(partition)) => format!("{}:{}", &captures[2], partition.as_str()),
                    (Some(_), None) => captures[2].to_owned(),
                    // `module NAME;` starts an implementation unit, which has no CMI.
                    (None, None) => continue,
                };
                let cmi_path = cmi_directory.join(format!("{name}.gcm"));
                provided.insert(name, cmi_path);
            }
        }
        Self { provided_modules: provided }
    }

    /// Returns the text of a `-fmodule-mapper` file for `job`.
    pub fn format_mapper(&self, job: &Job) -> String {
        let mut interfaces = match &job.module_mapper {
            Some(mapper) => read_mapper(&job.directory, mapper),
            None => list_repository(&job.directory.join(DEFAULT_REPOSITORY)),
        };
        interfaces.extend(self.provided_modules.clone());
        interfaces.iter().map(|(module, path)| format!("{module} {}\n", path.display())).collect()
    }
}

/// A mapper that is a program or a socket is not run, and maps nothing.
fn read_mapper(directory: &Path, mapper: &str) -> BTreeMap<String, PathBuf> {
    let (mut interfaces, mut root) = (BTreeMap::new(), directory.to_owned());
    for line in fs::read_to_string(directory.join(mapper)).unwrap_or_default().lines() {
        match line.trim().split_once(char::is_whitespace) {
            Some(("$root", path)) => root = directory.join(path.trim()),
            Some((module, path)) => {
                interfaces.insert(module.to_owned(), root.join(path.trim()));
            }
            None => {}
        }
    }
    interfaces
}

/// GCC names the CMI of `a:b` `a-b.gcm`, that of `/usr/x.h` `usr/x.h.gcm`, and that of `./x.h` `,/x.h.gcm`.
fn list_repository(repository: &Path) -> BTreeMap<String, PathBuf> {
    let mut interfaces = BTreeMap::new();
    for entry in WalkDir::new(repository).into_iter().flatten() {
        let relative_path = entry.path().strip_prefix(repository).unwrap_or(entry.path()).to_string_lossy();
        let Some(name) = relative_path.strip_suffix(".gcm") else { continue };
        let module = match name.strip_prefix(",/") {
            Some(header) => format!("./{}", header.replace(",,/", "../")),
            None if name.contains('/') => format!("/{name}"),
            None => name.replace('-', ":"),
        };
        interfaces.insert(module, entry.path().to_owned());
    }
    interfaces
}
