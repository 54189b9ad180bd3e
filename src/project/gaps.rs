//! Finds *gaps*: multiversioned code in the input files that no record describes. Reports warn about a gap, and the
//! gate fails on it.
//!
//! ```text
//! b.o defines f.avx2 and has no record           b.o was compiled without the plugin
//! a.o is an LTO object, and app has no record    app was linked without the plugin
//! ```

use std::path::Path;

use rustc_hash::FxHashSet;

use super::container::{self, FileKind};
use super::demangle;
use super::error::Result;
use super::input::InputFile;
use crate::ir::{LINK_SOURCE, Unit, names};

pub const RECORD_HINT: &str = "build with `$(clonescan flags) -fplugin-arg-libclonescan-record`";

/// Reports each file that has variants of a function which neither its own records nor a dump describe.
pub fn find_unrecorded_variants(files: &[InputFile]) -> Vec<String> {
    let dumped: FxHashSet<&str> =
        files.iter().filter(|file| file.kind == FileKind::Dump).flat_map(list_recorded_functions).collect();
    let mut gaps = Vec::new();
    for file in files.iter().filter(|file| !file.contents.versioned_functions.is_empty()) {
        let recorded: FxHashSet<&str> = list_recorded_functions(file).collect();
        let mut functions = file.contents.versioned_functions.iter().map(String::as_str);
        if let Some(function) = functions.find(|name| !recorded.contains(name) && !dumped.contains(name)) {
            let (path, function) = (file.path.display(), demangle(function));
            gaps.push(format!("{path} has variants of {function} and no record of them; {RECORD_HINT}"));
        }
    }
    gaps
}

fn list_recorded_functions(file: &InputFile) -> impl Iterator<Item = &str> {
    file.contents.units.iter().flat_map(|unit| &unit.groups).map(|group| names::strip_suffixes(&group.name))
}

pub fn format_unlinked_unit(source_file: &str) -> String {
    format!(
        "{source_file} was compiled with -flto: load the plugin on the link line too, and pass the linked file"
    )
}

/// The variants of an LTO object are analyzed at link time. So each of `lto_units` must be part of a recorded link
/// in `units`, and no binary without a record may define its multiversioned functions.
pub fn find_unrecorded_links(lto_units: &[Unit], units: &[Unit], files: &[InputFile]) -> Result<Vec<String>> {
    let links: Vec<&Unit> = units.iter().filter(|unit| unit.source == LINK_SOURCE).collect();
    let linked_sources: FxHashSet<&String> = links.iter().flat_map(|link| &link.origins).collect();
    let linked_groups: FxHashSet<_> =
        links.iter().flat_map(|link| &link.groups).map(|group| (&group.name, &group.location)).collect();

    let (mut gaps, mut lto_functions) = (Vec::new(), FxHashSet::default());
    for unit in lto_units.iter().filter(|unit| !unit.groups.is_empty()) {
        // A link may discard all of a unit's functions as unused, so its source name also counts, if it is unique.
        let has_linked_source = linked_sources.contains(&unit.source)
            && lto_units.iter().filter(|other| other.source == unit.source).count() == 1;
        let has_linked_group =
            unit.groups.iter().any(|group| linked_groups.contains(&(&group.name, &group.location)));
        if !has_linked_source && !has_linked_group {
            gaps.push(format_unlinked_unit(&unit.source));
        }
        lto_functions.extend(unit.groups.iter().map(|group| names::strip_suffixes(&group.name)));
    }
    for file in files.iter().filter(|file| file.kind == FileKind::Linked && !file.has_record) {
        if lto_functions.is_empty() || has_link_dump(&file.path, files) {
            continue;
        }
        let symbols = container::read_function_symbols(&file.path)?;
        let functions = symbols.iter().map(|symbol| names::strip_suffixes(symbol));
        if let Some(function) = functions.filter(|function| lto_functions.contains(function)).min() {
            let path = file.path.display();
            gaps.push(format!(
                "{path} has {function} from an -flto object: load the plugin on its link line too"
            ));
        }
    }
    Ok(gaps)
}

/// Whether `files` has a dump from the LTO link that produced `binary`. GCC names such dumps after the link's output.
fn has_link_dump(binary: &Path, files: &[InputFile]) -> bool {
    let name = binary.file_name().unwrap_or_default().to_string_lossy();
    let prefix = format!("{}.lt", if name == "a.out" { "a" } else { &name });
    let mut dumps = files.iter().filter(|file| file.kind == FileKind::Dump);
    dumps.any(|dump| dump.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix)))
}
