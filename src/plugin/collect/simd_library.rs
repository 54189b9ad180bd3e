//! Finds the feature macros with which a header library, such as Eigen, chose the intrinsics that a function inlines.
//!
//! ```text
//! Config.h       #ifdef __AVX__
//!                #define LIB_AVX           a derived macro: it depends on the test of __AVX__
//! Core           #if defined LIB_AVX
//!                #include "avx/Packet.h"
//!                #else
//!                #include "sse/Packet.h"   the function inlines an intrinsic through this header
//! ```
//!
//! Derived macros cross files, so this reads every header of the unit. It does so only for a function that inlines
//! an intrinsic through a header.

use std::collections::BTreeSet;
use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use super::compile_context::{map_macro_to_features, read_source};
use super::conditionals::{self, Dependence};
use crate::gcc::{Body, Gcc, Location};
use crate::ir::{FeatureTest, SourceLocation};

#[derive(Default)]
pub struct SimdLibraryHeaders {
    /// The tests that each derived macro depends on. `None` until a function needs them.
    derived_macros: Option<FxHashMap<String, Vec<FeatureTest>>>,
    /// By path, the lines that depend on a feature macro or a derived macro.
    dependences: FxHashMap<Vec<u8>, Vec<Dependence>>,
}

fn is_intrinsic_header(path: &[u8]) -> bool {
    path.ends_with(b"intrin.h") || path.ends_with(b"/arm_neon.h")
}

impl SimdLibraryHeaders {
    pub fn find_feature_tests<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Vec<FeatureTest> {
        let get_path =
            |location: Location| gcc.get_path_and_line(location).map_or(&b""[..], |(path, _)| path);
        let function_path = get_path(body.symbol().location());
        let mut call_sites = Vec::new();
        for statement in
            body.statements().filter(|statement| is_intrinsic_header(get_path(statement.location())))
        {
            let call_site = statement.get_inlined_call_location();
            if call_site.is_known()
                && get_path(call_site) != function_path
                && !is_intrinsic_header(get_path(call_site))
            {
                call_sites.push(call_site);
            }
        }

        let (mut tests, mut visited): (Vec<FeatureTest>, _) = (Vec::new(), FxHashSet::default());
        for call_site in call_sites {
            // A conditional that includes the function's own file applies to the whole unit, so the chain stops there.
            let include_chain = successors(Some(call_site), |&location| gcc.find_include_location(location));
            for location in include_chain.take_while(|&location| get_path(location) != function_path) {
                if visited.insert(location) {
                    for test in self.list_tests_at(gcc, location) {
                        if tests.iter().all(|known| known.name != test.name) {
                            tests.push(test);
                        }
                    }
                }
            }
        }
        tests
    }

    fn list_tests_at(&mut self, gcc: Gcc<'_>, location: Location) -> Vec<FeatureTest> {
        let Some((path, line)) = gcc.get_path_and_line(location) else { return Vec::new() };
        let derived_macros = self.derived_macros.get_or_insert_with(|| collect_derived_macros(gcc));
        let dependences = self.dependences.entry(path.into()).or_insert_with(|| {
            let is_feature =
                |name: &str| derived_macros.contains_key(name) || map_macro_to_features(gcc, name).is_some();
            conditionals::find_dependences(&read_source(path), &is_feature)
        });
        let mut tests = Vec::new();
        for dependence in dependences.iter().filter(|dependence| dependence.lines.contains(&line)) {
            match map_macro_to_features(gcc, &dependence.name) {
                Some(features) => {
                    let test_location =
                        SourceLocation { line: dependence.line, ..super::resolve_location(gcc, location) };
                    tests.push(FeatureTest {
                        name: dependence.name.clone(),
                        features,
                        location: test_location,
                    });
                }
                None => tests.extend(derived_macros[&dependence.name].iter().cloned()),
            }
        }
        tests
    }
}

fn collect_derived_macros(gcc: Gcc<'_>) -> FxHashMap<String, Vec<FeatureTest>> {
    let mut derived_macros: FxHashMap<String, Vec<FeatureTest>> = FxHashMap::default();
    for path in
        BTreeSet::from_iter(gcc.list_source_files()).into_iter().filter(|path| !is_intrinsic_header(path))
    {
        let is_feature = |name: &str| map_macro_to_features(gcc, name).is_some();
        for (derived, name, line) in conditionals::list_derived_macros(&read_source(path), &is_feature) {
            let test_location = SourceLocation { file: gcc.remap_path(path), line };
            let features = map_macro_to_features(gcc, &name).unwrap_or_default();
            derived_macros.entry(derived).or_default().push(FeatureTest {
                name,
                features,
                location: test_location,
            });
        }
    }
    derived_macros
}
