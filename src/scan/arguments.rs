//! Rewrites a compiler's arguments so that the compilation generates the same code and writes no other file.

use std::fs;
use std::path::{Path, PathBuf};

use super::EntryError;

/// Options that name an output in the next argument.
const OUTPUT_OPTIONS: [&str; 10] =
    ["-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "-dumpdir", "-dumpbase", "-dumpbase-ext", "-aux-info"];

/// Prefixes of options that write files, defer code generation, configure the build's own clonescan plugin, or turn
/// warnings into errors.
const REMOVED_PREFIXES: [&str; 24] = [
    "-fstack-usage",
    "-fcallgraph-info",
    "-gsplit-dwarf",
    "-ftest-coverage",
    "-fsave-optimization-record",
    "-fmodule-mapper=",
    "-fmodule-only",
    "-o",
    "--output=",
    "-M",
    "-Wp,-M",
    "-save-temps",
    "--save-temps",
    "-fdump-",
    "-fopt-info",
    "-fprofile-note",
    "-Wa,-a",
    "-time",
    "-flto",
    "-ffat-lto-objects",
    "-fplugin-arg-libclonescan-",
    "-Werror",
    "-fdeps-",
    "-fdiagnostics-add-output",
];

pub const MAX_RESPONSE_FILE_DEPTH: usize = 32;

pub fn filter_arguments(arguments: &[String]) -> Vec<String> {
    let (mut remaining, mut filtered) = (arguments.iter(), Vec::new());
    while let Some(argument) = remaining.next() {
        let loads_clonescan = (argument.starts_with("-fplugin=") || argument.starts_with("-specs="))
            && argument.contains("clonescan");
        if OUTPUT_OPTIONS.contains(&argument.as_str()) {
            remaining.next();
        } else if argument == "--coverage" {
            filtered.push("-fprofile-arcs".to_owned());
        } else if let Some(module_directory) = argument.strip_prefix("-J") {
            // Fortran modules are read from where the build wrote them.
            filtered.push(format!("-I{module_directory}"));
        } else if !loads_clonescan
            && argument != "-S"
            && !REMOVED_PREFIXES.iter().any(|prefix| argument.starts_with(prefix))
        {
            filtered.push(argument.clone());
        }
    }
    filtered
}

/// GCC finds a profile by the name of the object, which the scan changes. Returns the `-dumpdir` and
/// `-dumpbase` options that preserve the original name.
pub fn list_auxiliary_name_arguments(arguments: &[String], source: &Path) -> Vec<String> {
    let find_value = |option: &str| {
        arguments
            .iter()
            .rposition(|argument| argument == option)
            .and_then(|index| arguments.get(index + 1))
            .cloned()
    };
    let find_joined_output =
        || arguments.iter().rev().find_map(|argument| argument.strip_prefix("-o").map(str::to_owned));
    let object = find_value("-o")
        .or_else(find_joined_output)
        .map_or_else(|| source.file_name().unwrap_or_default().into(), PathBuf::from);
    let directory = find_value("-dumpdir").unwrap_or_else(|| object.with_file_name("").display().to_string());
    let base = object.file_stem().unwrap_or_default().display().to_string();
    vec!["-dumpdir".to_owned(), directory, "-dumpbase".to_owned(), base]
}

/// Replaces each `@FILE` by the arguments in FILE. `depth` counts the enclosing response files.
pub fn expand_response_files(
    arguments: Vec<String>,
    directory: &Path,
    depth: usize,
) -> Result<Vec<String>, EntryError> {
    if depth >= MAX_RESPONSE_FILE_DEPTH {
        return Err(EntryError::ResponseFileDepth);
    }
    let mut expanded = Vec::new();
    for argument in arguments {
        let Some(name) = argument.strip_prefix('@') else {
            expanded.push(argument);
            continue;
        };
        let text = fs::read_to_string(directory.join(name))
            .map_err(|source| EntryError::UnreadableResponseFile { name: name.into(), source })?;
        expanded.extend(expand_response_files(split_response_file(&text), directory, depth + 1)?);
    }
    Ok(expanded)
}

/// Follows GCC's manual, not the shell: there are no comments, and a backslash escapes any character, even in quotes.
fn split_response_file(text: &str) -> Vec<String> {
    let (mut arguments, mut argument, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => argument.get_or_insert_default().extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            '\'' | '"' if quote.is_none() => {
                argument.get_or_insert_default();
                quote = Some(character);
            }
            _ if character.is_ascii_whitespace() && quote.is_none() => arguments.extend(argument.take()),
            _ => argument.get_or_insert_default().push(character),
        }
    }
    arguments.extend(argument);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn response_file_has_no_comments_and_escapes_in_quotes() {
        let arguments = split_response_file("-I #generated\r\n-DOWNER='it\\'s' \"a b\"c ''");
        assert_eq!(arguments, ["-I", "#generated", "-DOWNER=it's", "a bc", ""]);
    }

    #[test]
    fn response_file_including_itself_is_error() {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("flags"), "-O2 @flags").unwrap();
        let result = expand_response_files(vec!["@flags".into()], directory.path(), 0);
        assert!(matches!(result, Err(EntryError::ResponseFileDepth)));
    }
}
