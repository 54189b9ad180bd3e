//! Collects each function after inlining and before its own optimizations, as input for `passes::multiversion`.
//!
//! ```text
//! void scale(float *x, int n) { for (int i = 0; i < n; i++) x[i] = x[i] * 2 + 1; }
//!
//! loops          one, with constant-stride accesses
//! constructs     Float(32), FloatSum
//! options        those of the function itself, so they include its optimize and target attributes
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_graph::compute_call_closures;
use super::floats::{find_conditional_blocks, get_float_operation};
use super::version_table::VersionTable;
use super::{WideTypeCache, collect_placement, resolve_location};
use crate::asm::listing;
use crate::gcc::{Body, Code, Gcc, Statement, StatementKind, Symbol, Tree, TypeKind};
use crate::ir::function::{CalleeKind, Construct, Function, FunctionOptions, SourceCall, VariantList};
use crate::ir::{Features, Group, GroupId, GroupKind, Variant};
use crate::passes::multiversion::{classify_float_operation, is_fma_call};

/// The parts of `-ffast-math` that can change a result: GCC's option name, its value when enabled, and its
/// command-line spelling.
const UNSAFE_MATH_FLAGS: [(&str, i64, &str); 5] = [
    ("funsafe-math-optimizations", 1, "-ffast-math or -funsafe-math-optimizations"),
    ("fassociative-math", 1, "-fassociative-math"),
    ("freciprocal-math", 1, "-freciprocal-math"),
    ("ffinite-math-only", 1, "-ffinite-math-only"),
    ("fsigned-zeros", 0, "-fno-signed-zeros"),
];

/// Collects each of `symbols` that has a body in this unit, and attaches each of `lists` to its default variant.
pub fn collect_functions<'g>(
    gcc: Gcc<'g>,
    symbols: &[Symbol<'g>],
    version_table: &VersionTable,
    lists: Vec<VariantList>,
) -> Vec<(Symbol<'g>, Function)> {
    let mut wide_types = WideTypeCache::default();
    let call_closures = compute_call_closures(gcc);
    let mut lists: FxHashMap<String, VariantList> =
        lists.into_iter().map(|list| (list.variants[0].0.symbol.clone(), list)).collect();
    let collect_symbol = |symbol: Symbol<'g>| {
        let function = collect_function(gcc, symbol.get_inlined_body()?, version_table, &mut wide_types);
        let call_closure = call_closures[&*function.symbol];
        Some((symbol, Function { variant_list: lists.remove(&function.symbol), call_closure, ..function }))
    };
    symbols.iter().copied().filter_map(collect_symbol).collect()
}

/// Returns the `target_clones` lists that have their default and their other variants in this unit.
pub fn collect_variant_lists(gcc: Gcc<'_>, version_table: &VersionTable) -> Vec<VariantList> {
    let symbols: FxHashMap<_, _> =
        gcc.list_symbols().into_iter().map(|symbol| (symbol.name(), symbol)).collect();
    let architecture = super::find_architecture(gcc);
    let collect_variant = |declared: &Variant| {
        // An alias or a guard cannot reference a symbol that is not UTF-8.
        if declared.symbol.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let member = &version_table.members[&declared.symbol];
        let body = symbols[&*declared.symbol].get_inlined_body()?;
        let features = architecture?.normalize_features(
            &declared.target,
            body.with_own_options(|| Features(gcc.get_target().features)),
        );
        Some((Variant { features, ..declared.clone() }, member.get_constraints()))
    };
    let collect_list = |(group, declared): (GroupId, &Group)| {
        let mut variants: Vec<_> = declared.variants.iter().map(collect_variant).collect::<Option<_>>()?;
        variants.sort_by(|(a, _), (b, _)| a.get_sort_key().cmp(&b.get_sort_key()));
        if !variants.first().is_some_and(|(first, _)| first.is_default()) {
            return None;
        }
        let users: Vec<_> =
            variants.iter().flat_map(|(variant, _)| symbols[&*variant.symbol].list_users()).collect();
        let is_resolver = |user: &Symbol<'_>| version_table.is_resolver(&user.name());
        let is_sibling = |user: &Symbol<'_>| {
            version_table.members.get(&*user.name()).is_some_and(|member| member.group == group)
        };
        let resolver = users.iter().flatten().find(|user| is_resolver(user));
        Some(VariantList {
            group,
            name: declared.name.clone(),
            is_externally_visible: resolver.is_some_and(|resolver| resolver.get_linkage().is_public),
            is_only_dispatched: resolver.is_some()
                && !version_table.group_infos[group].is_split
                && users.iter().all(|user| user.is_some_and(|user| is_resolver(&user) || is_sibling(&user))),
            variants,
        })
    };
    version_table
        .groups
        .iter_enumerated()
        .filter(|(_, group)| group.kind == GroupKind::Cloned)
        .filter_map(collect_list)
        .collect()
}

fn collect_function<'g>(
    gcc: Gcc<'g>,
    body: Body<'g>,
    version_table: &VersionTable,
    wide_types: &mut WideTypeCache<'g>,
) -> Function {
    let (symbol, name) = (body.symbol(), body.symbol().name());
    let mut function = Function {
        source_name: gcc.demangle(&name),
        location: resolve_location(gcc, symbol.location()),
        placement: collect_placement(symbol),
        has_versions: version_table.has_versions(&name),
        can_be_copied: body.can_be_copied(),
        options: body.with_own_options(|| collect_options(gcc, body)),
        constructs: symbol.list_attribute_names().map(|name| Construct::Attribute(name.into())).collect(),
        symbol: name.into(),
        ..Function::default()
    };
    if body.has_simd_loops() {
        function.constructs.insert(Construct::SimdLoop);
    }
    if symbol.list_signature_types().any(|ty| wide_types.is_wide(ty)) {
        function.constructs.insert(Construct::WideVector);
    }

    let (loops, loop_indices) = super::loops::collect_loops(body);
    function.loops = loops;
    let (mut conditional_blocks, mut speculative_loops) = (None, FxHashSet::default());
    for block in body.blocks() {
        let is_hot = body.may_be_hot(block);
        let in_loop = loop_indices.get(&block.innermost_loop()).copied();
        let mut statement_count = 0;
        for statement in block.statements() {
            statement_count += 1;
            add_constructs(gcc, &mut function, &statement, wide_types);
            if let Some(operation) = get_float_operation(gcc, &statement) {
                let is_conditional = in_loop.is_some()
                    && conditional_blocks
                        .get_or_insert_with(|| find_conditional_blocks(body, &function.loops))
                        .contains(&block.index());
                let is_complex =
                    statement.operands().filter_map(|tree| tree.ty()).any(|ty| ty.facts().is_complex);
                for construct in classify_float_operation(&operation, is_complex, is_conditional) {
                    if matches!(construct, Construct::ConditionalFloatOperation | Construct::QuietComparison)
                    {
                        speculative_loops.extend(in_loop);
                    }
                    function.constructs.insert(construct);
                }
            }
            if is_hot && let Some((callee, kind)) = get_callee(&statement) {
                function.calls.push(SourceCall {
                    callee,
                    kind,
                    loop_index: in_loop,
                    writes_memory: statement.writes_memory(),
                });
            }
        }
        let weight = f64::from(statement_count) * body.get_frequency(block);
        function.statement_count += statement_count;
        function.weight += weight;
        if let Some(index) = in_loop {
            let source_loop = &mut function.loops[index];
            source_loop.is_hot |= is_hot;
            source_loop.statement_count += statement_count;
            source_loop.weight += weight;
        }
    }
    for block in body.blocks() {
        if let Some(&index) = loop_indices.get(&block.innermost_loop())
            && speculative_loops.contains(&index)
        {
            let locations = block.statements().map(|statement| statement.location().to_bits());
            function.loops[index].speculation_locations.extend(locations);
        }
    }
    function
}

fn collect_options(gcc: Gcc<'_>, body: Body<'_>) -> FunctionOptions {
    // Before GCC 12, `-ftree-vectorize` has no state of its own.
    let is_disabled = |name: &str| match gcc.get_option_state(name) {
        state if state.exists => {
            state.is_explicit && state.value == 0 && gcc.get_option_state("ftree-loop-vectorize").value == 0
        }
        _ => gcc.list_options().any(|option| option.text == "-fno-tree-vectorize"),
    };
    let enabled_flags = UNSAFE_MATH_FLAGS
        .iter()
        .filter(|&&(name, enabled_value, _)| gcc.get_option_state(name).value == enabled_value);
    let context = body.get_compile_context();
    let non_speed_option = match (context.optimizes, context.optimizes_for_size) {
        (false, _) => Some("-O0 or -Og"),
        (true, true) => Some("-Os or -Oz"),
        (true, false) => None,
    };
    FunctionOptions {
        optimization_level: body.get_optimization_level(),
        non_speed_option,
        vectorizes_loops: context.vectorizes_loops,
        has_trapping_math: gcc.get_option_state("ftrapping-math").value != 0,
        traps_on_overflow: gcc.get_option_state("ftrapv").value != 0,
        forbids_vectorization: ["ftree-vectorize", "ftree-loop-vectorize"].into_iter().any(is_disabled),
        optimizes_for_speed: body.optimizes_for_speed(),
        features: Features(gcc.get_target().features),
        disabled_features: Features(gcc.get_target().disabled_features),
        unsafe_math_flags: enabled_flags.map(|&(_, _, spelling)| spelling).collect(),
        reassociates: body.reassociates_floats(),
        contracts: gcc.get_option_state("ffp-contract=").value != 0,
    }
}

/// `None` unless `statement` is a call. The name is empty for an indirect call.
pub fn get_callee(statement: &Statement<'_>) -> Option<(String, CalleeKind)> {
    if statement.kind() != StatementKind::Call {
        return None;
    }
    Some(match (statement.name(), statement.get_callee()) {
        (Some(internal), _) => (String::from_utf8_lossy(internal).into_owned(), CalleeKind::Internal),
        (None, Some(callee)) if callee.is_builtin() => (callee.name().into_owned(), CalleeKind::Builtin),
        (None, callee) => {
            (callee.map(|callee| callee.name().into_owned()).unwrap_or_default(), CalleeKind::Ordinary)
        }
    })
}

fn is_fma(statement: &Statement<'_>) -> bool {
    get_callee(statement).is_some_and(|(name, kind)| is_fma_call(&name, kind))
}

fn add_constructs<'g>(
    gcc: Gcc<'g>,
    function: &mut Function,
    statement: &Statement<'g>,
    wide_types: &mut WideTypeCache<'g>,
) {
    let (kind, constructs) = (statement.kind(), &mut function.constructs);
    let is_move = kind == StatementKind::Phi
        || (kind == StatementKind::Assign && (statement.reads_memory() || statement.writes_memory()));
    let mut has_float = false;
    for ty in statement.operands().chain(statement.result()).filter_map(|tree| tree.ty()) {
        let facts = ty.facts();
        if (kind == StatementKind::Call || facts.is_vector) && wide_types.is_wide(ty) {
            constructs.insert(Construct::WideVector);
        }
        if facts.kind == TypeKind::Float && !is_move {
            has_float = true;
            constructs.insert(Construct::Float(facts.precision));
        }
    }
    function.float_operation_count += u32::from(has_float);

    let negates_fma =
        || statement.operands().filter_map(|tree: Tree<'_>| tree.definition()).any(|source| is_fma(&source));
    constructs.extend(match (kind, statement.code()) {
        (StatementKind::Asm, _)
            if !listing::is_inert(statement.name().unwrap_or_default(), super::get_dialect(gcc)) =>
        {
            Some(Construct::InlineAssembly)
        }
        (StatementKind::Call, _) if is_fma(statement) => Some(Construct::Fma { is_negated: false }),
        (_, Code::NegateExpr) if has_float && negates_fma() => Some(Construct::Fma { is_negated: true }),
        (_, Code::PlusExpr | Code::MinusExpr) if has_float => Some(Construct::FloatSum),
        _ => None,
    });
    if let Some(callee) = statement.get_callee() {
        if callee.is_builtin() {
            constructs.insert(Construct::Builtin(callee.name().into()));
        }
        if callee.has_attribute(c"error") || callee.has_attribute(c"warning") {
            constructs.insert(Construct::DiagnosedCall);
        }
    }
}
