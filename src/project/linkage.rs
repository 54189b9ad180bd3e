//! Uses the symbol tables of linked files to find hand-written versions that no resolver dispatches.
//!
//! GCC emits the resolver of such versions in a translation unit that calls the function, and only if that unit
//! declares more than one version. So the unit that defines a version cannot show whether it is reachable.
//!
//! ```text
//! app has f.avx2 and f.resolver      f.avx2 may have external users
//! app has f.avx2 and no resolver     it has none, unless it is exported or a variant calls it
//! ```

use std::fs::File;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol, ReadCache};
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{FileError, ProjectError, Result};
use super::input::Input;
use crate::ir::{Group, GroupKind, Unit, names};

struct SymbolTable {
    symbols: FxHashSet<String>,
    dynamic_symbols: FxHashSet<String>,
    functions_with_resolver: FxHashSet<String>,
}

/// Clears `has_external_users` on each version that is unreachable in all the linked files that contain it.
pub fn resolve_external_users(input: &mut Input) -> Result<()> {
    let lacks_resolver =
        |group: &Group| group.kind == GroupKind::HandWritten && group.dispatch_order.is_empty();
    let needs_symbol_table = |unit: &Unit| unit.groups.iter().any(lacks_resolver);
    if !input.units.iter().any(needs_symbol_table) {
        return Ok(());
    }
    let variants = input.units.iter().flat_map(|unit| &unit.groups).flat_map(|group| &group.variants);
    let callees: FxHashSet<String> =
        variants.flat_map(|variant| &variant.calls).map(|call| call.symbol.clone()).collect();

    let mut tables = FxHashMap::default();
    for (unit, unit_files) in input.units.iter_mut().zip(&input.unit_files) {
        let binaries: Vec<&PathBuf> =
            unit_files.iter().filter(|&path| input.linked_files.contains(path)).collect();
        if binaries.is_empty() || !needs_symbol_table(unit) {
            continue;
        }
        for &binary in &binaries {
            if !tables.contains_key(binary) {
                tables
                    .insert(binary, SymbolTable::from_file(binary).map_err(ProjectError::wrap_read(binary))?);
            }
        }
        for group in unit.groups.iter_mut().filter(|group| lacks_resolver(group)) {
            for variant in group.variants.iter_mut().filter(|variant| !variant.is_default()) {
                if binaries.iter().all(|binary| tables[binary].is_undispatched(&variant.symbol))
                    && !callees.contains(&variant.symbol)
                {
                    variant.has_external_users = false;
                }
            }
        }
    }
    Ok(())
}

impl SymbolTable {
    fn from_file(path: &Path) -> Result<Self, FileError> {
        let data = ReadCache::new(File::open(path)?);
        let file = object::File::parse(&data)?;
        let get_name = |symbol: object::Symbol<'_, '_, _>| symbol.name().ok().map(str::to_owned);
        let symbols: FxHashSet<String> = file.symbols().filter_map(get_name).collect();
        let resolvers = symbols.iter().filter(|symbol| symbol.contains(".resolver"));
        Ok(Self {
            functions_with_resolver: resolvers
                .map(|symbol| names::strip_suffixes(symbol).to_owned())
                .collect(),
            dynamic_symbols: file.dynamic_symbols().filter_map(get_name).collect(),
            symbols,
        })
    }

    /// False for a stripped binary, and for an exported version, which another binary may dispatch.
    fn is_undispatched(&self, version_symbol: &str) -> bool {
        let function = names::strip_suffixes(version_symbol);
        (self.symbols.contains(version_symbol) || self.symbols.contains(function))
            && !self.dynamic_symbols.contains(version_symbol)
            && !self.functions_with_resolver.contains(function)
    }
}
