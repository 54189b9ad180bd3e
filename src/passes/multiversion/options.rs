//! Checks the command line against allowlists, and selects the additional options that a copy is compiled with.
//!
//! ```text
//! -O2 -fPIC                   accepted; a copy adds -fno-ipa-ra -ffp-contract=off -ftree-loop-vectorize ...
//! -O2 -fno-split-stack        accepted
//! -O2 -fsplit-stack           rejected: Switch("-fsplit-stack")
//! ```

use super::{Mode, OptimizationProfile, Request, loops};
use crate::arch::guard::Guards;
use crate::ir::RejectionReason;
use crate::ir::function::{Function, FunctionOptions, LoopShape, UnitOptions};
use crate::passes::prune;
use crate::text::is_listed;

/// The safe options other than `-f` and `-m`, without the leading `-`. Most control only input, output or diagnostics.
const SAFE_OTHER_OPTIONS: &str = "O* g* d* W* w o quiet v version aux-info* imultiarch iplugindir=* pedantic-errors \
    stdlib=* -param*";

/// The `-f` options, positive or negated, that affect a copy and its original alike and are compatible with a guard.
/// Those that relax floating-point semantics are also checked for each function.
const SAFE_F_OPTIONS: &str = "\
    diagnostics-* dump-* opt-info* message-length=* max-errors=* show-column tabstop=* verbose-asm \
    save-optimization-record time-report* mem-report* stack-usage checking* compare-debug* analyzer* plugin* \
    debug-* file-prefix-map=* canon-prefix-map eliminate-unused-debug-* emit-class-debug-always \
    merge-debug-strings var-tracking* record-gcc-switches random-seed* ident large-source-files report-bug \
    profile-report pre-ipa-mem-report post-ipa-mem-report \
    lto* fat-lto-objects use-linker-plugin use-ld=* whole-program devirtualize* offload* multiflags link-libatomic \
    \
    PIC PIE pic pie plt visibility=* semantic-interposition common gnu-unique tls-model=* abi-version=* \
    function-sections data-sections section-anchors merge-constants merge-all-constants \
    zero-initialized-in-bss keep-* short-enums pack-struct* check-new exceptions nothrow-opt rtti threadsafe-statics \
    delete-dead-exceptions asynchronous-unwind-tables unwind-tables dwarf2-cfi-asm omit-frame-pointer \
    trampolines trampoline-impl=* toplevel-reorder unit-at-a-time short-wchar pcc-struct-return reg-struct-return \
    sync-libcalls assume-sane-operators-new-delete fold-simple-inlines \
    \
    hardened stack-protector* stack-clash-protection cf-protection* trivial-auto-var-init=* \
    zero-init-padding-bits=* sanitize=* sanitize-recover* sanitize-trap* sanitize-address-* \
    sanitize-undefined-* profile-arcs profile-generate* profile-use* profile-correction profile-dir=* profile-prefix-map=* \
    profile-values profile-update=* profile-partial-training profile-abs-path profile-reproducible=* \
    auto-profile* branch-probabilities test-coverage condition-coverage path-coverage* profile-note=* \
    profile-exclude-files=* profile-filter-files=* profile-prefix-path=* profile-reorder-functions vpt \
    stack-check* zero-call-used-regs=* harden-compares harden-conditional-branches strub=disable \
    patchable-function-entry=0 \
    \
    strict-* wrapv* unreachable-traps delete-null-pointer-checks aggressive-loop-optimizations finite-loops lifetime-dse* \
    allow-store-data-races isolate-erroneous-paths-* unconstrained-commons stack-reuse=* \
    \
    fast-math unsafe-math-optimizations associative-math reciprocal-math finite-math-only signed-zeros \
    trapping-math math-errno rounding-math signaling-nans fp-contract=* cx-* excess-precision=* \
    float-store single-precision-constant permitted-flt-eval-methods=* fp-int-builtin-inexact \
    \
    tree-* ipa-* ira-* sched* gcse* loop-* graphite* inline* early-inlining indirect-inlining partial-inlining \
    align-* unroll-* peel-loops split-loops split-paths split-ivs-in-unroller split-wide-types* unswitch-loops \
    version-loops-for-strides predictive-commoning prefetch-loop-arrays vect-cost-model* simd-cost-model=* \
    variable-expansion-in-unroller modulo-sched* reorder-* rename-registers web tracer ivopts jump-tables \
    expensive-optimizations optimize-* guess-branch-probability if-conversion* crossjumping caller-saves \
    code-hoisting conserve-stack cse-* dce dse defer-pop peephole* shrink-wrap* store-merging thread-jumps \
    move-loop-* strength-reduce force-addr printf-return-value ssa-* allocation-dce auto-inc-dec bit-tests \
    branch-count-reg combine-stack-adjustments compare-elim cprop-registers forward-propagate function-cse \
    hoist-adjacent-loads limit-function-alignment min-function-alignment=* live-range-shrinkage lra-remat ree \
    rerun-cse-after-loop stdarg-opt avoid-store-forwarding dep-fusion ext-dce fold-mem-offsets \
    late-combine-instructions malloc-dce* reschedule-modulo-scheduled-loops sel-sched-* selective-scheduling* \
    speculatively-call-stored-functions";

/// The `-f` options that are safe only as `-fno-NAME`. The first two match wildcards of [`SAFE_F_OPTIONS`], but
/// outline loops into functions that no guard protects. With `-fnon-call-exceptions`, a handler could observe
/// reordered stores.
const SAFE_NEGATED_F_OPTIONS: &str = "tree-parallelize-loops=* loop-parallelize-all non-call-exceptions trapv \
    split-stack instrument-functions* gnu-tm stack-limit harden-control-flow-redundancy leading-underscore";

/// Returns the reason why no function of the translation unit can be copied, if there is one.
pub fn find_unit_rejection_reason(options: &UnitOptions, request: &Request) -> Option<RejectionReason> {
    let Some(guards) = request.guards else { return Some(RejectionReason::NoGuard) };
    if !options.has_64_bit_pointers {
        return Some(RejectionReason::NoGuard);
    }
    // The timing probes are written in AT&T syntax.
    if matches!(request.mode, Mode::Trial { .. })
        && options.command_line.iter().any(|option| option == "-masm=intel")
    {
        return Some(RejectionReason::UnsafeOption("-masm=intel".to_owned()));
    }
    if options.is_freestanding {
        return Some(RejectionReason::Freestanding);
    }
    if options.has_register_variables {
        return Some(RejectionReason::RegisterVariable);
    }
    if let Some(reason) = prune::find_unit_rejection_reason(options, true) {
        return Some(reason);
    }
    let unsafe_option = options.command_line.iter().find(|option| !is_safe_option(option, guards))?;
    Some(RejectionReason::UnsafeOption(unsafe_option.clone()))
}

fn is_safe_option(option: &str, guards: &dyn Guards) -> bool {
    if let Some(name) = option.strip_prefix("-m") {
        guards.is_safe_option(name)
    } else if let Some(name) = option.strip_prefix("-fno-") {
        is_listed(SAFE_F_OPTIONS, name) || is_listed(SAFE_NEGATED_F_OPTIONS, name)
    } else if let Some(name) = option.strip_prefix("-f") {
        is_listed(SAFE_F_OPTIONS, name) && !is_listed(SAFE_NEGATED_F_OPTIONS, name)
    } else {
        is_listed(SAFE_OTHER_OPTIONS, option.get(1..).unwrap_or_default())
    }
}

/// A callee can get a guard later, and its copy clobbers more registers than `-fipa-ra` recorded. Peeling for
/// alignment assumes that each element is naturally aligned, which the scalar code does not require.
const SAFETY_OPTIONS: [&str; 2] = ["-fno-ipa-ra", "--param=vect-max-peeling-for-alignment=0"];

/// Without these, -O2 vectorizes only loops that need neither versioning nor a scalar epilogue.
const VECTORIZATION_OPTIONS: [&str; 4] = [
    "-ftree-loop-vectorize",
    "-ftree-slp-vectorize",
    "-fvect-cost-model=dynamic",
    "-fversion-loops-for-strides",
];

/// Disables epilogue vectorization. It is not used for a function with a reduction: GCC 16 unrolls a reduction four
/// times, which would leave up to 127 iterations to the scalar epilogue.
const COMPACT_OPTIONS: [&str; 1] = ["--param=vect-epilogues-nomask=0"];

const UNROLLING_OPTIONS: [&str; 12] = [
    "-funroll-loops",
    "-fpeel-loops",
    "-funroll-completely-grow-size",
    "-funswitch-loops",
    "-fsplit-loops",
    "-floop-interchange",
    "-floop-unroll-and-jam",
    "-fpredictive-commoning",
    "-ftree-loop-distribution",
    "-ftree-partial-pre",
    "-fgcse-after-reload",
    "-frename-registers",
];

/// Whether a copy may enable the vectorizer and other optimizations that its `original` lacks.
pub fn may_vectorize(original: &FunctionOptions) -> bool {
    original.optimization_level >= 2 && original.optimizes_for_speed && !original.forbids_vectorization
}

/// Whether the copy is compiled with `-funswitch-loops`.
pub fn unswitches_loops(function: &Function, profile: OptimizationProfile) -> bool {
    function.options.optimization_level >= 3
        || profile == OptimizationProfile::Unrolled
        || loops::list_vector_loop_shapes(function).iter().any(|shape| shape.invariant_branch_count > 0)
}

/// Selects the options that a copy is compiled with, in addition to those of its original.
pub fn select_copy_options(
    function: &Function,
    profile: OptimizationProfile,
    may_round_differently: bool,
) -> CopyOptions {
    let original = &function.options;
    let mut required = SAFETY_OPTIONS.to_vec();
    if !may_round_differently {
        required.push("-ffp-contract=off");
    }
    // Versioning or unswitching could expose a `memcpy` that the original does not call, and that the link could lack.
    let may_become_library_call = |shape: LoopShape| {
        shape.move_count > 0 && (shape.has_variable_stride || shape.invariant_branch_count > 0)
    };
    if function.loops.iter().filter_map(|source_loop| source_loop.shape).any(may_become_library_call) {
        required.push("-fno-tree-loop-distribute-patterns");
    }
    let mut preferred = Vec::new();
    if may_vectorize(original) {
        preferred.extend(VECTORIZATION_OPTIONS);
        let shapes = loops::list_vector_loop_shapes(function);
        if unswitches_loops(function, profile) {
            preferred.push("-funswitch-loops");
        }
        let has_reduction =
            shapes.iter().any(|shape| shape.integer_reduction_count + shape.float_reduction_count > 0);
        match profile {
            OptimizationProfile::Compact if original.optimization_level == 2 && !has_reduction => {
                preferred.extend(COMPACT_OPTIONS)
            }
            OptimizationProfile::Compact => {}
            OptimizationProfile::Unrolled => preferred.extend(UNROLLING_OPTIONS),
        }
    }
    CopyOptions { required_options: required, preferred_options: preferred }
}

pub struct CopyOptions {
    pub required_options: Vec<&'static str>,
    /// Each applies only if the user did not set that option explicitly.
    pub preferred_options: Vec<&'static str>,
}
