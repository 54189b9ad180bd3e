//! Converts GCC's state to `ir` values. Nothing here selects versions or changes the code that GCC generates.

mod blockers;
mod call_graph;
pub mod capture;
mod compile_context;
mod conditionals;
pub mod fingerprint;
pub mod floats;
pub mod function;
pub mod loops;
mod simd_library;
pub mod vectorization;
pub mod version_table;

use rustc_hash::FxHashSet;

use crate::arch::{self, Architecture};
use crate::asm::{Dialect, listing};
use crate::gcc::{CommandLineOption, Gcc, Location, LtoStage, Symbol, Type, TypeFacts};
use crate::ir::function::{Placement, UnitOptions};
use crate::ir::{Group, GroupKind, LINK_SOURCE, SCALABLE, SourceLocation, Stage, Unit, Variant, VectorWidth};
use capture::CollectedCode;
use version_table::VersionTable;

pub fn find_architecture(gcc: Gcc<'_>) -> Option<&'static dyn Architecture> {
    arch::find_architecture(&gcc.get_target().architecture)
}

pub fn get_dialect(gcc: Gcc<'_>) -> &'static dyn Dialect {
    arch::get_dialect(find_architecture(gcc), gcc.get_target().uses_intel_syntax)
}

pub fn collect_unit_options(gcc: Gcc<'_>) -> UnitOptions {
    // An option such as `-mavx2` is left out, because each function's own features already reflect it.
    let is_feature_option = |option: &CommandLineOption<'_>| {
        option
            .text
            .strip_prefix("-m")
            .is_some_and(|name| gcc.find_feature(name.trim_start_matches("no-")) != 0)
    };
    let affects_code = |option: &CommandLineOption<'_>| {
        !option.is_warning && !option.is_parameter && !option.is_for_front_end && !is_feature_option(option)
    };
    UnitOptions {
        command_line: gcc
            .list_options()
            .filter(affects_code)
            .map(|option| option.text.into_owned())
            .collect(),
        is_freestanding: gcc
            .list_options()
            .any(|option| matches!(&*option.text, "-ffreestanding" | "-fno-hosted")),
        has_64_bit_pointers: gcc.get_target().pointer_bits == 64,
        has_register_variables: gcc.has_register_variables(),
        uses_cfi_directives: gcc.uses_cfi_directives(),
        writes_call_graph: gcc.writes_call_graph(),
    }
}

pub fn create_empty_unit(gcc: Gcc<'_>) -> Unit {
    let (source, stage) = match gcc.get_lto_stage() {
        LtoStage::Linking { partition: true } => (LINK_SOURCE.to_owned(), Stage::Partition),
        LtoStage::Linking { partition: false } => (LINK_SOURCE.to_owned(), Stage::Whole),
        LtoStage::Compiling { fat: false } => (gcc.get_source_path(), Stage::AwaitingLink),
        LtoStage::Compiling { fat: true } | LtoStage::Off => (gcc.get_source_path(), Stage::Whole),
    };
    Unit {
        source,
        stage,
        architecture: gcc.get_target().architecture.into(),
        gcc_version: gcc.get_major_version(),
        ..Unit::default()
    }
}

/// Combines the groups of `version_table` with the code in `collected`.
pub fn collect_unit(gcc: Gcc<'_>, version_table: &VersionTable, collected: &CollectedCode) -> Unit {
    let mut unit = create_empty_unit(gcc);
    let architecture = find_architecture(gcc);
    let complete_variant = |declared: &Variant| {
        let mut variant =
            collected.complete_variant(declared, &version_table.members[&declared.symbol].body_symbol)?;
        if let Some(architecture) = architecture {
            variant.features = architecture.normalize_features(&variant.target, variant.features);
            variant.selector = architecture.classify_selector(&variant.target);
        }
        Some(variant)
    };
    for declared in &version_table.groups {
        let mut group = Group {
            variants: declared.variants.iter().filter_map(complete_variant).collect(),
            ..declared.clone()
        };
        // On an unknown architecture, only identical code proves redundancy, as it does for hand-written variants.
        if architecture.is_none() && group.kind == GroupKind::Cloned {
            group.kind = GroupKind::HandWritten;
        }
        group.sort_variants();
        unit.groups.push(group);
    }
    unit.gaps = collected.list_gaps();
    unit.origins = version_table.origins.iter().cloned().collect();
    unit
}

/// Estimates the size of the machine code in the buffered assembly chunks with the indices `chunks`.
pub fn estimate_code_bytes(gcc: Gcc<'_>, chunks: &[usize]) -> u64 {
    let (texts, dialect) = (gcc.get_assembly().list_chunks(), get_dialect(gcc));
    let statements =
        chunks.iter().flat_map(|&chunk_index| listing::parse_statements(&texts[chunk_index], dialect));
    let instruction_count =
        statements.filter(|statement| statement.kind == listing::StatementKind::Instruction).count();
    instruction_count as u64 * dialect.get_bytes_per_ten_instructions() / 10
}

pub fn resolve_location(gcc: Gcc<'_>, location: Location) -> SourceLocation {
    let (file, line) = gcc.file_and_line(location);
    SourceLocation { file, line }
}

pub fn collect_placement(symbol: Symbol<'_>) -> Placement {
    let linkage = symbol.get_linkage();
    Placement {
        is_public: linkage.is_public,
        is_shared: linkage.is_shared,
        is_aliased: linkage.is_alias || linkage.has_aliases,
        has_used_attribute: linkage.is_preserved,
        comdat_group: linkage.comdat_group.map(Into::into),
        section: linkage.section.map(Into::into),
        visibility: linkage.visibility.map(Into::into),
    }
}

fn get_vector_width(ty: TypeFacts) -> VectorWidth {
    if !ty.is_vector || ty.is_mask {
        0
    } else if ty.is_scalable {
        SCALABLE
    } else {
        ty.bits.min(u64::from(SCALABLE - 1)) as VectorWidth
    }
}

/// Detects the types whose calling convention depends on the ISA. It caches the aggregates that are not wide.
#[derive(Default)]
struct WideTypeCache<'g> {
    narrow_types: FxHashSet<Type<'g>>,
}

impl<'g> WideTypeCache<'g> {
    /// Whether `ty` contains a vector of over 128 bits, or is aligned like one.
    fn is_wide(&mut self, ty: Type<'g>) -> bool {
        let (mut pending, mut visited) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            let facts = ty.facts();
            if facts.alignment > 128 || (facts.is_vector && (facts.bits > 128 || facts.is_scalable)) {
                return true;
            }
            // A type of over 512 bits fits no register. It is passed on the stack, where only its alignment matters.
            if facts.bits > 128 && facts.bits <= 512 && !self.narrow_types.contains(&ty) && visited.insert(ty)
            {
                pending.extend(ty.list_member_types());
            }
        }
        self.narrow_types.extend(visited);
        false
    }
}
