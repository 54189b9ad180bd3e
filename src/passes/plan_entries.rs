//! Finds the plan entries that refer to this translation unit and cannot take effect in it.
//!
//! ```text
//! name = "scale"                      the unit defines _Z5scalePii, so the entry needs that symbol
//! name = "f", variants = ["avx2"]     f has no target_clones attribute, or its attribute lacks avx2
//! name = "scael", file = "x.c"        this unit is x.c, and defines no such function
//! ```
//!
//! Any other entry without a function can belong to another unit, so only `report --plan` and `check --plan`
//! can report it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::multiversion::Version;
use crate::arch::guard::Guards;
use crate::ir::function::VariantList;
use crate::ir::plan::{Plan, PlanEntry};
use crate::ir::{SourceLocation, names};

const MANGLED_PREFIX: &str = "_Z";

#[derive(Default)]
pub struct DefinedFunction {
    /// Its symbol, or the name of its group if it is a variant.
    pub name: String,
    /// The unqualified identifier, with any suffixes that GCC added.
    pub source_name: String,
    pub location: SourceLocation,
    /// It is a variant, a resolver or an ifunc.
    pub has_versions: bool,
    pub is_resolver: bool,
}

#[derive(Debug, PartialEq)]
pub enum UnusableEntry {
    /// The entry lists variants of a function that has none.
    NoTargetClones { function: String },
    /// The entry has the source name of a C++ function instead of its mangled `symbol`.
    UnmangledName { entry_name: String, symbol: String },
    /// The entry lists a `target` that is not in the function's attribute.
    UnknownTarget { function: String, target: String },
    /// The entry names this unit's source file, which does not define `function`.
    MissingFunction { function: String, file_name: String },
}

/// Returns each unusable entry with the index in `functions` of the function that it refers to. Of the functions
/// that differ only in optimization suffixes, only the first is checked.
pub fn check_functions(plan: &Plan, functions: &[DefinedFunction]) -> Vec<(usize, UnusableEntry)> {
    let mut unmangled_entries = FxHashMap::default();
    for entry in &plan.functions {
        if entry.has_effect() && !entry.name.starts_with(MANGLED_PREFIX) {
            let short_name = names::strip_template_arguments(&names::shorten_name(&entry.name));
            let identifier = short_name.rsplit("::").next().unwrap_or_default();
            unmangled_entries.insert(identifier.to_owned(), entry);
        }
    }

    let (mut unusable, mut visited) = (Vec::new(), FxHashSet::default());
    for (index, function) in functions.iter().enumerate() {
        let symbol = names::strip_optimization_suffixes(&function.name);
        if !visited.insert(symbol.clone()) {
            continue;
        }
        if let Some(entry) = plan.find_entry(&function.name, &function.location) {
            if entry.variants.is_some() && !function.has_versions {
                unusable.push((index, UnusableEntry::NoTargetClones { function: function.name.clone() }));
            }
        } else if function.name.starts_with(MANGLED_PREFIX)
            && !function.is_resolver
            && let Some(entry) = unmangled_entries.get(names::strip_suffixes(&function.source_name))
        {
            unusable.push((index, UnusableEntry::UnmangledName { entry_name: entry.name.clone(), symbol }));
        }
    }
    unusable
}

/// Returns the variants of `entry` that `list` lacks, except the targets of an architecture other than that of `guards`.
pub fn find_unknown_targets(
    entry: &PlanEntry,
    list: &VariantList,
    guards: Option<&'static dyn Guards>,
) -> Vec<UnusableEntry> {
    let mut unusable = Vec::new();
    for target in entry.variants.iter().flatten() {
        let is_listed = list.variants.iter().any(|(variant, _)| variant.target == *target);
        if !is_listed && !Version::is_other_architecture_label(target, guards) {
            unusable
                .push(UnusableEntry::UnknownTarget { function: list.name.clone(), target: target.clone() });
        }
    }
    unusable
}

/// Returns the entries for `file_name` that match none of `functions`.
pub fn find_missing_functions(
    plan: &Plan,
    file_name: &str,
    functions: &[DefinedFunction],
) -> Vec<UnusableEntry> {
    let defined_names: FxHashSet<String> =
        functions.iter().map(|function| names::strip_optimization_suffixes(&function.name)).collect();
    let mut unusable = Vec::new();
    for entry in &plan.functions {
        if entry.has_effect()
            && entry.file.as_deref() == Some(file_name)
            && !defined_names.contains(&entry.name)
        {
            unusable.push(UnusableEntry::MissingFunction {
                function: entry.name.clone(),
                file_name: file_name.to_owned(),
            });
        }
    }
    unusable
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch;
    use crate::passes::omission::tests::create_variant_list;

    fn create_entry(name: &str, variants: &[&str]) -> PlanEntry {
        let variants = Some(variants.iter().map(|&target| target.into()).collect());
        PlanEntry { name: name.into(), variants, ..PlanEntry::default() }
    }

    fn create_function(name: &str, source_name: &str) -> DefinedFunction {
        DefinedFunction { name: name.into(), source_name: source_name.into(), ..Default::default() }
    }

    #[test]
    fn entry_is_reported_once_when_unmangled_or_without_target_clones() {
        let plan = Plan::new(vec![create_entry("f", &[]), create_entry("ns::g", &[])]);
        let functions =
            [create_function("f", "f"), create_function("f.part.0", "f"), create_function("_ZN2ns1gEv", "g")];
        let expected = [
            (0, UnusableEntry::NoTargetClones { function: "f".into() }),
            (2, UnusableEntry::UnmangledName { entry_name: "ns::g".into(), symbol: "_ZN2ns1gEv".into() }),
        ];
        assert_eq!(check_functions(&plan, &functions), expected);
    }

    #[test]
    fn unlisted_target_is_reported_unless_foreign() {
        let guards = arch::find_architecture("x86").unwrap().get_guards();
        assert_eq!(
            find_unknown_targets(&create_entry("f", &["a", "avx2", "sve2"]), &create_variant_list(), guards),
            [UnusableEntry::UnknownTarget { function: "f".into(), target: "avx2".into() }]
        );
    }

    #[test]
    fn missing_function_is_reported_only_for_its_file() {
        let plan = Plan::new(vec![PlanEntry { file: Some("x.c".into()), ..create_entry("f", &[]) }]);
        assert_eq!(find_missing_functions(&plan, "x.c", &[]).len(), 1);
        assert_eq!(find_missing_functions(&plan, "y.c", &[]), []);
        assert_eq!(find_missing_functions(&plan, "x.c", &[create_function("f.isra.0", "f")]), []);
    }
}
