//! Collects a group's `CompileContext`: the options that it is compiled with, and the feature macros that its
//! source tests. Only the command line defines those macros, so every variant takes the same branch.
//!
//! ```text
//! __attribute__((target_clones("default", "avx2"))) int f(void) {
//! #ifdef __AVX2__        a FeatureTest named __AVX2__, at this line
//! ```

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::blockers;
use super::conditionals::{self, Dependence, Extent};
use super::simd_library::SimdLibraryHeaders;
use super::{find_architecture, resolve_location};
use crate::gcc::{Body, Code, Gcc, Location, StatementKind, Tree, TypeKind};
use crate::ir::{CompileContext, FeatureTest, Features, Instrumentation, SourceLocation};
use crate::passes::optimization_limit::{self, VectorizerOptions};
use crate::text::is_listed;

/// The source files read so far, by path.
#[derive(Default)]
pub struct SourceCache {
    dependences: FxHashMap<Vec<u8>, Vec<Dependence>>,
    libraries: SimdLibraryHeaders,
}

pub fn collect_compile_context<'g>(
    gcc: Gcc<'g>,
    body: Body<'g>,
    sources: &mut SourceCache,
) -> CompileContext {
    let context = body.get_compile_context();
    let options = VectorizerOptions {
        optimizes: context.optimizes,
        optimizes_for_size: context.optimizes_for_size,
        vectorizes_loops: context.vectorizes_loops,
        has_very_cheap_cost_model: context.vectorizes_only_cheaply,
        has_simd_loops: body.has_simd_loops(),
    };
    let instrumentation = [
        context.sanitizes_threads.then_some(Instrumentation::ThreadSanitizer),
        context.sanitizes_other.then_some(Instrumentation::OtherSanitizer),
        context.profiles_values.then_some(Instrumentation::ValueProfile),
        context.counts_branches.then_some(Instrumentation::BranchCounts),
    ];
    CompileContext {
        optimization: optimization_limit::classify_limit(options, blockers::find_common_blocker(body)),
        instrumentation: instrumentation.into_iter().flatten().collect(),
        may_throw: body.may_throw(),
        has_raised_baseline: false,
        feature_tests: sources.find_feature_tests(gcc, body),
    }
}

/// Whether the function being compiled, which is a default variant, has any ISA extension that a guard could test.
pub fn has_raised_baseline(gcc: Gcc<'_>) -> bool {
    let baseline = Features(gcc.get_target().features);
    let extensions = find_architecture(gcc)
        .and_then(|architecture| architecture.get_guards())
        .map_or(&[][..], |guards| guards.list_features());
    extensions.iter().any(|extension| Features(gcc.find_feature(extension.name)).intersects(baseline))
}

/// Whether `body` multiplies floating-point values, other than for the factors of an explicit `fma()`.
pub fn has_fusable_product(body: Body<'_>) -> bool {
    let is_float = |value: &Tree<'_>| value.ty().is_some_and(|ty| ty.facts().kind == TypeKind::Float);
    let (mut products, mut factors) = (Vec::new(), FxHashSet::default());
    for statement in body.statements() {
        if statement.code() == Code::MultExpr {
            products.extend(statement.result().filter(is_float));
        } else if statement.kind() == StatementKind::Call
            && statement.get_callee().is_some_and(|callee| {
                is_listed("fma fmaf __builtin_fma __builtin_fmaf", &callee.get_source_name())
            })
        {
            let names = statement.operands().skip(1).take(2).filter(|factor| factor.code() == Code::SsaName);
            factors.extend(names.filter(Tree::has_single_use).map(|factor| factor.number()));
        }
    }
    products.iter().any(|product| product.code() != Code::SsaName || !factors.contains(&product.number()))
}

/// Returns the features that make GCC define the macro `name`, or `None` if it is not a feature macro.
pub(super) fn map_macro_to_features(gcc: Gcc<'_>, name: &str) -> Option<Features> {
    // Fast path: every feature macro is a reserved identifier.
    if !name.starts_with("__") {
        return None;
    }
    let architecture = find_architecture(gcc)?;
    let feature = architecture.get_remedies().map_macro_to_feature(name)?;
    Some(Features(gcc.find_feature(&feature))).filter(|features| features.0 != 0)
}

impl SourceCache {
    fn find_feature_tests<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Vec<FeatureTest> {
        let function_location = body.symbol().location();
        // By path: one location in the file, and the lines that the function uses.
        let mut files: BTreeMap<&[u8], (Location, Vec<u32>)> = BTreeMap::new();
        for location in
            [function_location].into_iter().chain(body.statements().map(|statement| statement.location()))
        {
            if location.is_known()
                && let Some((path, line)) = gcc.get_path_and_line(location)
            {
                files.entry(path).or_insert((location, Vec::new())).1.push(line);
            }
        }
        let mut tests = self.libraries.find_feature_tests(gcc, body);
        for (path, (location, lines)) in files {
            if gcc.is_in_system_header(location) {
                continue;
            }
            let function_line = gcc
                .get_path_and_line(function_location)
                .filter(|&(file, _)| file == path)
                .map(|(_, line)| line);
            for dependence in self.get_dependences(gcc, path) {
                // A conditional around the whole function is intended to apply to the whole translation unit.
                let encloses_function = dependence.extent == Extent::Conditional
                    && function_line.is_some_and(|line| dependence.lines.contains(&line));
                let is_duplicate = tests.iter().any(|test| test.name == dependence.name);
                if !encloses_function
                    && !is_duplicate
                    && lines.iter().any(|line| dependence.lines.contains(line))
                {
                    tests.push(FeatureTest {
                        name: dependence.name.clone(),
                        features: map_macro_to_features(gcc, &dependence.name).unwrap_or_default(),
                        location: SourceLocation { line: dependence.line, ..resolve_location(gcc, location) },
                    });
                }
            }
        }
        tests
    }

    fn get_dependences(&mut self, gcc: Gcc<'_>, path: &[u8]) -> &[Dependence] {
        self.dependences.entry(path.into()).or_insert_with(|| {
            conditionals::find_dependences(&read_source(path), &|name| {
                map_macro_to_features(gcc, name).is_some()
            })
        })
    }
}

/// Returns an empty string for a missing file, as on a distcc server, and for a pipe, where a read would block.
pub(super) fn read_source(path: &[u8]) -> String {
    let path = Some(Path::new(OsStr::from_bytes(path))).filter(|path| path.is_file());
    String::from_utf8_lossy_owned(path.and_then(|path| fs::read(path).ok()).unwrap_or_default())
}
