//! Reads the records in one file: a dump, an object, an archive or a binary.
//!
//! A dump has its record as text. An ELF file has the records of all its translation units, concatenated in the
//! `.clonescan` section. An archive is read member by member, including thin and nested archives.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, ReadRef, SymbolKind};
use rustc_hash::FxHashSet;

use super::error::{FileError, ProjectError, Result};
use crate::format::record;
use crate::ir::{DEFAULT_TARGET, Unit, names};
use crate::passes::multiversion::Version;

/// Thin archives can refer to each other in a cycle.
pub(super) const MAX_ARCHIVE_DEPTH: usize = 16;

/// The length of `e_ident` and `e_type` in an ELF header.
const FILE_HEADER_LENGTH: u64 = 18;

/// The possible starts of a dump's first line.
const DUMP_PREFIXES: [&str; 3] = ["Function: ", "[BASE] ", "@clonescan "];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    /// An executable or a shared library.
    Linked,
    Archive,
    Object,
    Dump,
}

/// Classifies a file by its first bytes, or else by its extension. Returns `None` for a file of another type.
pub fn detect_file_kind(path: &Path) -> Result<Option<FileKind>> {
    let mut header = Vec::new();
    File::open(path)
        .and_then(|file| file.take(FILE_HEADER_LENGTH).read_to_end(&mut header))
        .map_err(|error| ProjectError::Read { path: path.into(), source: error.into() })?;
    let is_archive = header.starts_with(b"!<arch>\n") || header.starts_with(b"!<thin>\n");
    let is_dump =
        has_dump_extension(path) || DUMP_PREFIXES.iter().any(|prefix| header.starts_with(prefix.as_bytes()));
    Ok(match &header[..] {
        // ET_REL, in either byte order.
        [0x7f, b'E', b'L', b'F', .., 1, 0] | [0x7f, b'E', b'L', b'F', .., 0, 1] => Some(FileKind::Object),
        [0x7f, b'E', b'L', b'F', ..] => Some(FileKind::Linked),
        _ if is_archive => Some(FileKind::Archive),
        _ if is_dump => Some(FileKind::Dump),
        _ => None,
    })
}

fn has_dump_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "clonescan")
}

/// The data read from one file, including its archive members.
#[derive(Default)]
pub struct Contents {
    /// Empty if the file has no record.
    pub units: Vec<Unit>,
    /// The size of its `.text` sections.
    pub code_bytes: u64,
    /// It is an executable, as opposed to a shared library.
    pub is_executable: bool,
    /// The functions that its symbol tables show to have variants.
    pub versioned_functions: BTreeSet<String>,
}

pub fn read_contents(path: &Path, kind: FileKind) -> Result<Contents, FileError> {
    let mut contents = Contents::default();
    if kind == FileKind::Dump {
        contents.units = record::read_records(&fs::read(path)?).map_err(FileError::from_syntax_error)?;
        if contents.units.is_empty() && has_dump_extension(path) {
            return Err(FileError::TruncatedDump);
        }
    } else {
        read_container(path, &ReadCache::new(File::open(path)?), 0, &mut contents)?;
    }
    Ok(contents)
}

/// Returns the symbols of the functions that an ELF file defines.
pub fn read_function_symbols(path: &Path) -> Result<FxHashSet<String>> {
    let read_symbols = || {
        let data = ReadCache::new(File::open(path)?);
        Ok(list_defined_symbols(&object::File::parse(&data)?).collect())
    };
    read_symbols().map_err(ProjectError::wrap_read(path))
}

fn wrap_damaged(part: &'static str) -> impl FnOnce(object::Error) -> FileError {
    move |source| FileError::Damaged { part, source }
}

fn list_defined_symbols<'d, R: ReadRef<'d>>(file: &object::File<'d, R>) -> impl Iterator<Item = String> {
    let defined = file
        .symbols()
        .chain(file.dynamic_symbols())
        .filter(|symbol| !symbol.is_undefined() && symbol.kind() == SymbolKind::Text);
    defined.filter_map(|symbol| Some(String::from_utf8_lossy(symbol.name_bytes().ok()?).into_owned()))
}

/// Reads an ELF file, or those in an archive. `depth` counts the enclosing archives.
fn read_container<'d>(
    path: &Path,
    data: impl ReadRef<'d>,
    depth: usize,
    contents: &mut Contents,
) -> Result<(), FileError> {
    match data.read_bytes_at(0, 4).unwrap_or_default() {
        b"\x7fELF" => read_elf(&object::File::parse(data).map_err(wrap_damaged("ELF file"))?, contents),
        b"!<ar" | b"!<th" => read_archive(
            path,
            data.read_bytes_at(0, data.len().unwrap_or(0)).unwrap_or_default(),
            depth,
            contents,
        ),
        _ => Ok(()),
    }
}

fn read_elf<'d, R: ReadRef<'d>>(
    file: &object::File<'d, R>,
    contents: &mut Contents,
) -> Result<(), FileError> {
    let (mut has_record, mut has_code, mut has_resolver) = (false, false, false);
    contents.is_executable |= file.kind() == ObjectKind::Executable;
    for section in file.sections() {
        let read_data = || section.data().map_err(wrap_damaged("section data"));
        match section.name().unwrap_or_default() {
            record::SECTION => {
                contents.units.extend(read_record_section(read_data()?)?);
                has_record = true;
            }
            ".interp" => contents.is_executable = true,
            ".strtab" | ".dynstr" => has_resolver |= read_data()?.contains_str(names::RESOLVER_SUFFIX),
            // A separate debug file has the section's header without its contents.
            name if name.starts_with(".text") && section.file_range().is_some() => {
                contents.code_bytes += section.size();
                has_code = true;
            }
            _ => {}
        }
    }
    // An object has a resolver for any declaration that it calls, but a linked file only for what it defines.
    let is_object = file.kind() == ObjectKind::Relocatable;
    let may_have_variants = if is_object { !has_record } else { has_resolver };
    if has_code && may_have_variants {
        let indicates_variants = |symbol: &String| {
            if is_object { is_variant_symbol(symbol) } else { symbol.contains(names::RESOLVER_SUFFIX) }
        };
        let symbols = list_defined_symbols(file).filter(indicates_variants);
        contents.versioned_functions.extend(symbols.map(|symbol| names::strip_suffixes(&symbol).to_owned()));
    }
    Ok(())
}

/// A hand-written default has no suffix, so the suffixes of other versions count too.
fn is_variant_symbol(symbol: &str) -> bool {
    let suffix = symbol.split_once('.').map_or("", |(_, suffix)| suffix);
    names::strip_target_suffix(symbol, DEFAULT_TARGET).is_some_and(|function| function != symbol)
        || suffix.starts_with("arch_")
        || Version::find_in_any_architecture(suffix).is_some()
}

fn read_record_section(text: &[u8]) -> Result<Vec<Unit>, FileError> {
    let units = record::read_records(text).map_err(FileError::from_syntax_error)?;
    // A separate debug file keeps the section's name without its contents.
    if !text.is_empty() && units.is_empty() {
        return Err(FileError::UnrecognizedSection);
    }
    Ok(units)
}

fn read_archive(path: &Path, archive: &[u8], depth: usize, contents: &mut Contents) -> Result<(), FileError> {
    if depth >= MAX_ARCHIVE_DEPTH {
        return Err(FileError::ArchiveDepth);
    }
    let (archive, mut seen_names) = (strip_nested_offsets(archive), FxHashSet::default());
    for member in ArchiveFile::parse(&*archive)?.members() {
        let member = member.map_err(wrap_damaged("archive"))?;
        let name = Path::new(OsStr::from_bytes(member.name()));
        // A thin archive lists a nested archive once for each of the nested archive's members.
        if member.is_thin() && !seen_names.insert(name) {
            continue;
        }
        let mut read_member = || {
            if member.is_thin() {
                let member_path = path.with_file_name("").join(name);
                read_container(&member_path, &*fs::read(&member_path)?, depth + 1, contents)
            } else {
                let data = member.data(&*archive).map_err(wrap_damaged("member data"))?;
                read_container(path, data, depth + 1, contents)
            }
        };
        read_member().map_err(|error| FileError::Member { name: name.into(), source: Box::new(error) })?;
    }
    Ok(())
}

/// In a thin archive, GNU ar names a nested archive's member `/NAME:OFFSET`. The `object` crate reads
/// only `/NAME`, which is the nested archive.
fn strip_nested_offsets(archive: &[u8]) -> Cow<'_, [u8]> {
    const MEMBER_HEADER_LENGTH: usize = 60;
    const NAME_FIELD_LENGTH: usize = 16;
    if !archive.starts_with(b"!<thin>") {
        return archive.into();
    }
    let mut stripped = archive.to_vec();
    for end in archive.find_iter("`\n").map(|offset| offset + 2).filter(|&end| end >= MEMBER_HEADER_LENGTH) {
        if let [b'/', b'0'..=b'9', rest @ ..] =
            &mut stripped[end - MEMBER_HEADER_LENGTH..][..NAME_FIELD_LENGTH]
        {
            rest.iter_mut().skip_while(|byte| byte.is_ascii_digit()).for_each(|byte| *byte = b' ');
        }
    }
    stripped.into()
}
