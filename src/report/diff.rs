//! Extracts comparable listings of a function's variants: disassembly, or GIMPLE if only a detailed dump exists.
//!
//! A listing omits what differs between any two variants: addresses, SSA numbers, padding and callees' target suffixes.
//!
//! ```text
//! 1139:  call   1040 <g.avx2>       =>   call <g>
//! 113e:  jne    1130 <f.avx2+0x10>  =>   jne <label>
//! 1140:  nopl   (%rax)              =>   omitted
//! ```

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use regex_lite::{Captures, NoExpand, Regex};

use crate::ir::{EmissionStatus, VariantId, names};
use crate::process::{ProcessError, run_command};
use crate::project::container::{self, FileKind};
use crate::project::{
    Function, Project, ProjectError, demangle, escape_control_characters, format_display_name, input,
};
use crate::text::{format_list, strip_numbering};

const MAX_SUGGESTED_FUNCTIONS: usize = 10;

static MANGLED_NAME: LazyLock<Regex> = LazyLock::new(|| compile_regex(r"\b_Z\w+"));
/// Captures a RIP-relative operand, or else the symbol and the offset in `ADDRESS <SYMBOL+OFFSET>`.
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r"(-?0x[0-9a-f]+\(%rip\))|\b[0-9a-f]+ <([^>+]*)(\+0x[0-9a-f]+)?>"));
/// Captures the address and the symbol.
static RELOCATION: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r"^\s*([0-9a-f]+): R_\w+\s+([A-Za-z_][\w.$]*)"));
static BRANCH_OPERAND: LazyLock<Regex> = LazyLock::new(|| compile_regex(r"<[^>]*>$|\*data\(%rip\)$"));
static PADDING: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r"^((data16|cs) )*(nop[wlq]?( |$)|xchg %ax,%ax$)"));

fn compile_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub struct DiffOptions {
    pub path: PathBuf,
    /// A symbol, or a name with or without scopes and arguments.
    pub function: String,
    /// `None` compares each variant with the reference variant of its verdict.
    pub targets: Option<[String; 2]>,
    pub objdump: OsString,
}

pub struct VariantComparison {
    pub old_name: String,
    pub new_name: String,
    /// The reason for the new variant's verdict, unless [`DiffOptions::targets`] chose the pair.
    pub verdict_reason: Option<String>,
    /// `None` if the variants are identical.
    pub listings: Option<Listings>,
}

pub struct Listings {
    pub kind: ListingKind,
    pub old_text: String,
    pub new_text: String,
}

#[derive(Clone, Copy)]
pub enum ListingKind {
    Gimple,
    Disassembly,
}

#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Input(#[from] ProjectError),
    #[error(transparent)]
    Objdump(#[from] ProcessError),
    #[error("{path} has no variants of {function}{}", format_suggestions(.available))]
    UnknownFunction { path: PathBuf, function: String, available: Vec<String> },
    #[error("{function} has no target {target}; it has {}", .available.join(", "))]
    UnknownTarget { function: String, target: String, available: Vec<String> },
    #[error("the dump has no statements for {symbol}; make it with -fplugin-arg-libclonescan-dump=details")]
    NoStatements { symbol: String },
    #[error("{path} has no code for {symbol}; it may be stripped")]
    NoCode { path: PathBuf, symbol: String },
}

type Result<T> = std::result::Result<T, DiffError>;

fn format_suggestions(functions: &[String]) -> String {
    if functions.is_empty() {
        return ", or of any function".to_owned();
    }
    let list = format_list(functions.iter(), MAX_SUGGESTED_FUNCTIONS);
    format!("; it has variants of: {}", escape_control_characters(list))
}

/// Returns the comparisons for every function that `options.function` matches.
pub fn compare_variants(options: &DiffOptions) -> Result<Vec<VariantComparison>> {
    let input = input::load_input(std::slice::from_ref(&options.path))?;
    let project = Project::new(&input);
    let functions = find_functions(&project, &options.function);
    if functions.is_empty() {
        return Err(DiffError::UnknownFunction {
            path: options.path.clone(),
            function: options.function.clone(),
            available: project.list_functions().map(|function| function.format_short_name()).collect(),
        });
    }
    let mut comparisons = Vec::new();
    for function in functions {
        let source = ListingSource::new(&input.unit_files[function.unit_index], &options.objdump)?;
        for (old, new) in list_variant_pairs(function, options.targets.as_ref())? {
            let mut listings = None;
            if !function.analysis.are_identical(old, new) {
                let (old, new) = (source.read_listing(function, old)?, source.read_listing(function, new)?);
                listings = Some(Listings { kind: source.get_kind(), old_text: old, new_text: new });
            }
            let format_reason = || function.analysis.format_verdict_reason(new, &format_display_name);
            comparisons.push(VariantComparison {
                old_name: format_variant_name(function, old),
                new_name: format_variant_name(function, new),
                verdict_reason: options.targets.is_none().then(format_reason),
                listings,
            });
        }
    }
    Ok(comparisons)
}

/// Returns the functions that have exactly this `name`, or else all that it matches as a pattern.
fn find_functions<'p, 'u>(project: &'p Project<'u>, name: &str) -> Vec<Function<'p, 'u>> {
    let is_exact_match = |function: &Function<'_, '_>| {
        let mut symbols = function.group.variants.iter().map(|variant| &variant.symbol);
        symbols.any(|symbol| symbol == name || demangle(symbol) == name)
            || [&*function.group.name, &function.format_name(), &function.format_short_name()].contains(&name)
    };
    let exact_matches: Vec<_> = project.list_functions().filter(is_exact_match).collect();
    if !exact_matches.is_empty() {
        return exact_matches;
    }
    // GCC's diagnostics spell parameters and integers differently from the demangler.
    let patterns = [name.to_owned(), names::shorten_name(name)];
    let is_pattern_match = |function: &Function<'_, '_>| {
        patterns
            .iter()
            .any(|pattern| names::matches_pattern(pattern, &function.group.name, &function.format_name()))
    };
    project.list_functions().filter(is_pattern_match).collect()
}

fn list_variant_pairs(
    function: Function<'_, '_>,
    targets: Option<&[String; 2]>,
) -> Result<Vec<(VariantId, VariantId)>> {
    let Some([old_target, new_target]) = targets else {
        let pairs =
            function.list_variants().filter_map(|(id, _, verdict)| Some((verdict.get_reference()?, id)));
        return Ok(pairs.collect());
    };
    Ok(vec![(find_variant(function, old_target)?, find_variant(function, new_target)?)])
}

fn find_variant(function: Function<'_, '_>, target: &str) -> Result<VariantId> {
    match function.list_variants().find(|(_, variant, _)| variant.target == target) {
        Some((id, ..)) => Ok(id),
        None => Err(DiffError::UnknownTarget {
            function: function.format_short_name(),
            target: target.into(),
            available: function.list_variants().map(|(_, variant, _)| variant.target.clone()).collect(),
        }),
    }
}

fn format_variant_name(function: Function<'_, '_>, id: VariantId) -> String {
    let symbol = &function.analysis.get_variant(id).symbol;
    function.format_short_name() + symbol.strip_prefix(&function.group.name).unwrap_or_default()
}

enum ListingSource<'a> {
    Dump { text: String },
    Binary { path: &'a Path, objdump: &'a OsStr },
}

impl<'a> ListingSource<'a> {
    /// Prefers an object, in which no other unit's symbols can collide. A dump is the last choice, because
    /// instructions show more differences than GIMPLE.
    fn new(unit_files: &'a [PathBuf], objdump: &'a OsStr) -> Result<Self> {
        let mut candidates = Vec::new();
        for path in unit_files {
            candidates.push((path, container::detect_file_kind(path)?));
        }
        let best = candidates.into_iter().min_by_key(|&(_, kind)| (kind != Some(FileKind::Object), kind));
        Ok(match best.expect("each unit was loaded from a file") {
            (path, Some(FileKind::Dump)) => {
                Self::Dump { text: String::from_utf8_lossy_owned(fs::read(path)?) }
            }
            (path, _) => Self::Binary { path, objdump },
        })
    }

    fn get_kind(&self) -> ListingKind {
        match self {
            Self::Dump { .. } => ListingKind::Gimple,
            Self::Binary { .. } => ListingKind::Disassembly,
        }
    }

    fn read_listing(&self, function: Function<'_, '_>, id: VariantId) -> Result<String> {
        let (analysis, variant) = (function.analysis, function.analysis.get_variant(id));
        let mut listing = match self {
            Self::Dump { text } => extract_gimple(text, &variant.symbol)?,
            Self::Binary { .. } if variant.emission != EmissionStatus::Emitted => {
                "(removed by prune)\n".to_owned()
            }
            Self::Binary { path, objdump } => disassemble_function(objdump, path, &variant.symbol)?,
        };
        // Each variant calls its callees' variants for the same target, which is not a difference.
        for callee in analysis.list_callees(id) {
            listing = listing.replace(&analysis.get_variant(callee).symbol, &analysis.get_group(callee).name);
        }
        Ok(MANGLED_NAME
            .replace_all(&listing, |captures: &Captures<'_>| format_display_name(&captures[0]))
            .into_owned())
    }
}

fn extract_gimple(dump: &str, symbol: &str) -> Result<String> {
    let is_heading =
        |line: &str| line.strip_prefix("Function: ").and_then(|rest| rest.split(' ').next()) == Some(symbol);
    let mut listing = String::new();
    for line in dump.lines().skip_while(|line| !is_heading(line)).skip(1) {
        // The next function's heading or a verdict tag ends the section.
        if line.starts_with(['F', '[']) && !line.starts_with("Fingerprint") {
            break;
        }
        if line.starts_with(' ') {
            match line.split_once(": ") {
                Some((_, statement)) => listing += &format!("  {}\n", strip_numbering(statement)),
                None => listing += "<bb>\n",
            }
        }
    }
    if listing.is_empty() { Err(DiffError::NoStatements { symbol: symbol.into() }) } else { Ok(listing) }
}

/// Disassembles `symbol` and its cold partition. Relocations supply the names of callees.
fn disassemble_function(objdump: &OsStr, path: &Path, symbol: &str) -> Result<String> {
    let parse_address = |text: &str| u64::from_str_radix(text.trim(), 16).ok();
    let mut instructions: Vec<(Option<u64>, String)> = Vec::new();
    for partition in [symbol.to_owned(), format!("{symbol}.cold")] {
        let mut command = Command::new(objdump);
        command
            .args(["--no-show-raw-insn", "--reloc", &format!("--disassemble={partition}"), "--"])
            .arg(path);
        for line in run_command(&mut command)?.lines() {
            if let Some(relocation) = RELOCATION.captures(line) {
                // objdump also prints the relocations of the code that it skipped, which have lower addresses.
                if let Some((address, text)) = instructions.last_mut()
                    && *address <= parse_address(&relocation[1])
                {
                    *text =
                        BRANCH_OPERAND.replace(text, NoExpand(&format!("<{}>", &relocation[2]))).into_owned();
                }
            } else if let Some((address, text)) = line.split_once(":\t") {
                instructions.push((parse_address(address), normalize_instruction(text, &partition)));
            }
        }
    }
    instructions.retain(|(_, text)| !PADDING.is_match(text));
    if instructions.is_empty() {
        return Err(DiffError::NoCode { path: path.into(), symbol: symbol.into() });
    }
    Ok(instructions.iter().map(|(_, text)| format!("  {text}\n")).collect())
}

/// Removes the comment and the addresses from an instruction of `current_symbol`, and collapses its whitespace.
fn normalize_instruction(text: &str, current_symbol: &str) -> String {
    let replace_address = |captures: &Captures<'_>| match (captures.get(2), captures.get(3)) {
        (None, _) => "data(%rip)".to_owned(),
        (Some(symbol), None) if symbol.as_str() != current_symbol => format!("<{}>", symbol.as_str()),
        _ => "<label>".to_owned(),
    };
    let text = ADDRESS.replace_all(text.split(" # ").next().unwrap_or(""), replace_address);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
