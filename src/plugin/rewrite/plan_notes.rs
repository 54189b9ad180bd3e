//! Emits a note for each plan entry that `passes::plan_entries` finds unusable.

use super::diagnostics::is_in_configure_probe;
use super::emit_note;
use crate::diagnostics::plugin::Message;
use crate::gcc::{Gcc, Location, LtoStage, Symbol};
use crate::ir::SourceLocation;
use crate::ir::function::VariantList;
use crate::ir::plan::Plan;
use crate::passes::multiversion::Request;
use crate::passes::plan_entries::{self, DefinedFunction, UnusableEntry};
use crate::plugin::collect::resolve_location;
use crate::plugin::collect::version_table::VersionTable;

pub fn report_unusable_entries(
    gcc: Gcc<'_>,
    plan: &Plan,
    request: &Request,
    lists: &[VariantList],
    version_table: &VersionTable,
) {
    let report_entry = |location: Location, entry: UnusableEntry| {
        emit_note(gcc, location, Message::UnusableEntry(&entry, &|symbol| gcc.demangle(symbol)));
    };
    let mut symbols = gcc.list_symbols();
    symbols.retain(|&symbol| symbol.get_linkage().is_defined && !is_in_configure_probe(gcc, symbol));
    let functions: Vec<_> =
        symbols.iter().map(|&symbol| describe_function(gcc, symbol, version_table)).collect();

    for (index, entry) in plan_entries::check_functions(plan, &functions) {
        report_entry(symbols[index].location(), entry);
    }

    // A partition of an LTO link can have only some of a function's variants.
    if gcc.get_lto_stage() != (LtoStage::Linking { partition: true }) {
        for list in lists {
            let Some(entry) = plan.find_entry(&list.name, &version_table.groups[list.group].location) else {
                continue;
            };
            for unusable in plan_entries::find_unknown_targets(entry, list, request.guards) {
                report_entry(version_table.group_infos[list.group].location, unusable);
            }
        }
    }

    if gcc.get_lto_stage() == LtoStage::Off {
        let source = SourceLocation { file: gcc.get_source_path(), line: 0 };
        for entry in plan_entries::find_missing_functions(plan, source.get_file_name(), &functions) {
            report_entry(Location::default(), entry);
        }
    }
}

fn describe_function(gcc: Gcc<'_>, symbol: Symbol<'_>, version_table: &VersionTable) -> DefinedFunction {
    let name = symbol.name();
    DefinedFunction {
        name: version_table.get_function_name(&name).to_owned(),
        source_name: symbol.get_source_name().into_owned(),
        location: resolve_location(gcc, symbol.location()),
        has_versions: symbol.get_linkage().is_ifunc || version_table.has_versions(&name),
        is_resolver: version_table.is_resolver(&name),
    }
}
