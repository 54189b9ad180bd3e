//! Source files whose `// KEY: value` comment lines give their compiler flags and expected results.

use std::fs;

use crate::support::PROJECT_ROOT;

pub struct Fixture {
    pub file_name: String,
    /// The path from a sandbox's directory.
    pub path: String,
    source: String,
}

impl Fixture {
    /// Loads each file in `tests/{directory}`.
    pub fn load_directory(directory: &str) -> Vec<Self> {
        let load_file = |file_name: String| Self {
            path: format!("project/tests/{directory}/{file_name}"),
            source: fs::read_to_string(format!("{PROJECT_ROOT}/tests/{directory}/{file_name}")).unwrap(),
            file_name,
        };
        list_directory(directory).into_iter().map(load_file).collect()
    }

    /// Returns the value of each `// {key}: value` line.
    pub fn get_directives(&self, key: &str) -> Vec<&str> {
        let prefix = format!("// {key}: ");
        self.source.lines().filter_map(|line| line.strip_prefix(&prefix)).collect()
    }

    pub fn get_flags(&self) -> &str {
        self.get_directives("flags").first().expect("the fixture has no `// flags:` line")
    }
}

/// Returns the names of the entries in `tests/{directory}`.
pub fn list_directory(directory: &str) -> Vec<String> {
    let path = format!("{PROJECT_ROOT}/tests/{directory}");
    let entries = fs::read_dir(&path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"));
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}
