//! Stops GCC from compiling the variants that a plan omits.
//!
//! Each omitted variant becomes an alias of its replacement. So the resolver is unchanged, and so are the symbols
//! that other translation units reference.
//!
//! ```text
//! local variant     .weakref f.avx512f,f.avx2
//! public variant    .globl f.avx512f
//!                   .set f.avx512f,f.avx2
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::diagnostics::dump::DumpLine;
use crate::gcc::Gcc;
use crate::ir::function::{Placement, VariantList};
use crate::ir::plan::Plan;
use crate::passes::omission::{self, OmissionDecisions};
use crate::plugin::collect::version_table::VersionTable;

#[derive(Default)]
pub struct Omissions {
    /// Maps the symbol of each omitted variant to the symbol of its replacement.
    replacements: BTreeMap<String, String>,
}

impl Omissions {
    /// Also removes the omitted variants from `lists` and `version_table`, because they will have no code.
    pub fn create(
        gcc: Gcc<'_>,
        plan: &Plan,
        lists: &mut [VariantList],
        version_table: &mut VersionTable,
    ) -> Self {
        let constraints = version_table
            .members
            .iter()
            .map(|(symbol, member)| (&**symbol, member.get_constraints()))
            .collect();
        let OmissionDecisions { replacements, pinned_targets } =
            omission::select_omissions(plan, lists, &version_table.groups, &constraints);
        for (group, target) in pinned_targets {
            version_table.groups[group].required_targets.push(target);
        }

        // The aliases are written immediately, so that the object links even if the analysis is aborted later.
        for (symbol, replacement) in &replacements {
            let alias = format_alias(symbol, replacement, &version_table.members[symbol].placement);
            gcc.get_assembly().write(alias.as_bytes());
        }
        redirect_calls(gcc, &replacements);

        for (symbol, replacement) in &replacements {
            version_table.body_symbols.remove(symbol);
            let variants = &mut version_table.groups[version_table.members[symbol].group].variants;
            variants.retain(|variant| variant.symbol != *symbol);
            for variant in variants {
                variant.has_external_users |= variant.symbol == *replacement;
            }
        }
        for list in lists {
            list.variants.retain(|(variant, _)| !replacements.contains_key(&variant.symbol));
        }
        Self { replacements }
    }

    pub fn contains(&self, symbol: &str) -> bool {
        self.replacements.contains_key(symbol)
    }

    pub fn list_dump_lines(&self) -> impl Iterator<Item = DumpLine<'_>> {
        self.replacements.iter().map(|(symbol, replacement)| DumpLine::VariantOmitted { symbol, replacement })
    }
}

/// With a direct call to the replacement, GCC knows which registers the callee preserves and which SIMD clones it has.
fn redirect_calls(gcc: Gcc<'_>, replacements: &BTreeMap<String, String>) {
    let symbols: FxHashMap<_, _> =
        gcc.list_symbols().into_iter().map(|symbol| (symbol.name(), symbol)).collect();
    for (symbol, replacement) in replacements {
        symbols[symbol.as_str()].redirect_calls_to(symbols[replacement.as_str()]);
    }
}

fn format_alias(symbol: &str, replacement: &str, placement: &Placement) -> String {
    if !placement.is_public {
        return format!("\t.weakref {symbol},{replacement}\n");
    }
    let visibility = placement.visibility.as_ref().map(|visibility| format!("\t.{visibility} {symbol}\n"));
    format!("\t.globl {symbol}\n{}\t.set {symbol},{replacement}\n", visibility.unwrap_or_default())
}
