//! The text of findings: the summary of each rule, and the message for each kind of evidence.
//!
//! A message names the function, then has one clause for each distinct fact. Variants with the same fact share
//! a clause.
//!
//! ```text
//! poly: variant 'fma' contracts a*b+c to FMA, so its results can differ from variant 'default'
//! image: variants 'avx2', 'avx512f' call row, which has a loop and no variants
//! bits has 1 redundant variant: 'sse3' (identical to 'default')
//! ```

use crate::analysis::{Demangle, UnitAnalysis};
use crate::arch::remedies::TargetDeficiency;
use crate::ir::VariantId;
use crate::lint::{BuildLimit, CrashCause, Evidence, Finding, Rule};
use crate::text::{format_count, format_list};

/// The maximum number of targets in one list of a message or a remedy.
pub(super) const MAX_LISTED_TARGETS: usize = 8;

/// The maximum number of clauses in a message or a remedy.
pub(super) const MAX_CLAUSE_COUNT: usize = 3;

impl Rule {
    /// Returns a one-line description of the rule.
    pub fn get_summary(self) -> &'static str {
        match self {
            Self::Redundant => "a variant has the same or equivalent code as another",
            Self::LostInlining => "a variant calls a helper function that could have been inlined",
            Self::Shadowing => "the resolver prefers a variant to one with better code",
            Self::Unreachable => "a variant never runs on any CPU",
            Self::UnclonedLoop => "the loop is in a callee that has no variants",
            Self::SingleBody => "all variants have the same code, so dispatch only adds overhead",
            Self::FmaResults => "FMA contraction makes floating-point results depend on the CPU",
            Self::ModelOnly => "the resolver selects a variant on only one exact CPU model",
            Self::WeakTarget => "a variant's target lacks a feature that nearly all of its CPUs have",
            Self::DeadIfdef => "code depends on a feature macro that target_clones does not define",
            Self::KnownCrash => "a GCC bug makes a dispatched function crash the program",
            Self::Unoptimized => "the build options prevent target-specific optimization of the variants",
            Self::MissingTarget => {
                "a loop is vectorized, but no variant uses the vectors of the most common CPUs"
            }
        }
    }
}

impl UnitAnalysis<'_> {
    /// Returns the message of `finding`, without its remedy.
    pub fn format_finding(&self, finding: &Finding, demangle: Demangle<'_>) -> String {
        let function = demangle(&self.unit.groups[finding.group_id].name);
        let format_clause = |evidence, variants: &[VariantId]| {
            ClauseFormatter { analysis: self, demangle, variants }.format_evidence(evidence)
        };
        if finding.rule == Rule::Redundant {
            let entries = finding
                .occurrences
                .iter()
                .map(|(id, occurrence)| format_clause(&occurrence.evidence, &[*id]));
            let variant_count = format_count(finding.occurrences.len(), "redundant variant");
            return format!("{function} has {variant_count}: {}", format_list(entries, MAX_LISTED_TARGETS));
        }

        let mut clauses: Vec<(&Evidence, Vec<VariantId>)> = Vec::new();
        for (id, occurrence) in &finding.occurrences {
            // The gain of a shadowed variant depends on the variant that shadows it, so these are not merged.
            let is_shareable = !matches!(occurrence.evidence, Evidence::Shadowing { .. });
            match clauses.iter_mut().find(|(evidence, _)| is_shareable && **evidence == occurrence.evidence) {
                Some((_, variants)) => variants.push(*id),
                None => clauses.push((&occurrence.evidence, vec![*id])),
            }
        }
        let (listed, omitted) = clauses.split_at(clauses.len().min(MAX_CLAUSE_COUNT));
        let mut texts: Vec<String> =
            listed.iter().map(|(evidence, variants)| format_clause(evidence, variants)).collect();
        if !omitted.is_empty() {
            let omitted_count = omitted.iter().map(|(_, variants)| variants.len()).sum();
            texts.push(format!("and {}", format_count(omitted_count, "more variant")));
        }
        format!("{function}: {}", texts.join("; "))
    }
}

/// Formats one clause of a message.
struct ClauseFormatter<'a, 'u> {
    analysis: &'a UnitAnalysis<'u>,
    demangle: Demangle<'a>,
    /// The subject of the clause. It is never empty.
    variants: &'a [VariantId],
}

impl ClauseFormatter<'_, '_> {
    fn format_evidence(&self, evidence: &Evidence) -> String {
        let subject = self.format_subject();
        let (calls, has) = (self.inflect("calls", "call"), self.inflect("has", "have"));
        let (is, it) = (self.inflect("is", "are"), self.inflect("it", "them"));
        match evidence {
            Evidence::Duplicate { duplicate, is_identical } => {
                let relation = if *is_identical { "identical" } else { "equivalent" };
                format!("{} ({relation} to {})", self.format_targets(), self.quote_target(*duplicate))
            }
            Evidence::SingleBody => {
                "every variant has the same or equivalent code as variant 'default', but \
                calls still go through an ifunc and cannot be inlined"
                    .to_owned()
            }
            Evidence::SmallHelper { caller } => format!(
                "the function is small, but its target_clones attribute prevents inlining it into a loop of {caller}"
            ),
            Evidence::SmallHelperCall { helper } => format!(
                "{subject} {calls} the small function {helper} in a loop, because the target_clones attribute of \
                 {helper} prevents inlining"
            ),
            Evidence::InlinedOnlyInDefault { callee } => {
                format!("{subject} {calls} {callee}, which variant 'default' inlines")
            }
            Evidence::UnclonedLoop { callee } => {
                format!("{subject} {calls} {callee}, which has a loop and no variants")
            }
            Evidence::Shadowing { shadowed } => {
                let gain = self.analysis.estimate_direct_gain(*shadowed, self.variants[0]);
                let shadowed = self.quote_target(*shadowed);
                format!(
                    "the resolver prefers {subject} to variant {shadowed}, but only {shadowed} has {}",
                    gain.format_summary(self.demangle)
                )
            }
            Evidence::NeverSelected { preferred } => format!(
                "{subject} {is} unreachable, because every CPU that supports {it} selects variant {}",
                self.quote_target(*preferred)
            ),
            Evidence::NotDispatched => {
                format!("{subject} {is} unreachable, because no resolver dispatches {it}")
            }
            Evidence::NeverCalled => format!(
                "{subject} {is} unreachable, because the function has no resolver and no variant of a caller \
                 calls {it}"
            ),
            Evidence::ModelOnly => format!(
                "{subject} {is} selected only on {}, not on other CPUs with the same features",
                self.inflect("that exact CPU model", "those exact CPU models")
            ),
            Evidence::WeakTarget(deficiency) => format!("{subject} {}", self.format_deficiency(deficiency)),
            Evidence::MissingTarget { target } => format!(
                "{subject} {has} a vectorized loop, but there is no variant for '{target}', which most CPUs support"
            ),
            Evidence::FmaContraction => format!(
                "{subject} {} a*b+c to FMA, so {} results can differ from variant 'default'",
                self.inflect("contracts", "contract"),
                self.inflect("its", "their")
            ),
            Evidence::DeadConditional { macro_name, location } => format!(
                "{macro_name}, tested at {location}, is not defined for {subject}, because the source is \
                 preprocessed only once"
            ),
            Evidence::LimitedBuild(limit) => format!(
                "the function was built {}, so this build cannot show what {subject} would gain",
                describe_build_limit(*limit)
            ),
            Evidence::Crash(cause) => format_crash_cause(*cause),
        }
    }

    fn format_deficiency(&self, deficiency: &TargetDeficiency) -> String {
        let lacks = self.inflect("lacks", "lack");
        match deficiency {
            TargetDeficiency::LibraryCall { symbol } => format!(
                "{} the library function {symbol}(), because {} the instruction for it",
                self.inflect("calls", "call"),
                self.inflect("its target lacks", "their targets lack")
            ),
            TargetDeficiency::NoFma => format!("{lacks} the FMA instructions that variant 'fma' uses"),
            TargetDeficiency::NoBmi2Shifts => {
                format!("{lacks} BMI2, so a loop shifts by %cl instead of using shlx or shrx")
            }
            TargetDeficiency::NoAvx512Bw => format!(
                "{lacks} AVX512BW, so a loop processes 8-bit or 16-bit elements in 256-bit instead of 512-bit vectors"
            ),
        }
    }

    /// Returns "variant 'avx'" or "variants 'avx', 'avx2'".
    fn format_subject(&self) -> String {
        format!("{} {}", self.inflect("variant", "variants"), self.format_targets())
    }

    fn format_targets(&self) -> String {
        format_list(self.variants.iter().map(|&id| self.quote_target(id)), MAX_LISTED_TARGETS)
    }

    fn quote_target(&self, id: VariantId) -> String {
        format!("'{}'", self.analysis.get_variant(id).target)
    }

    /// Returns the form that agrees in number with the subject.
    fn inflect(&self, singular: &'static str, plural: &'static str) -> &'static str {
        if self.variants.len() == 1 { singular } else { plural }
    }
}

/// Returns the phrase that follows "was built".
fn describe_build_limit(limit: BuildLimit) -> &'static str {
    match limit {
        BuildLimit::NoOptimization => "with -O0 or -Og",
        BuildLimit::Sanitizer => "with a sanitizer",
        BuildLimit::Profiling => "with profiling instrumentation",
        BuildLimit::RaisedBaseline => {
            "with a -march or -m option that already enables ISA extensions in variant 'default'"
        }
        BuildLimit::ForSize => "for size, which disables loop vectorization",
        BuildLimit::NoVectorizer => "with the vectorizer disabled",
        BuildLimit::VeryCheapCostModel => "with the very-cheap cost model of -O2, which vectorizes few loops",
        BuildLimit::OrderedSums => {
            "without -fassociative-math, so its floating-point reduction must run in order"
        }
        BuildLimit::MathErrno => "with -fmath-errno, which keeps a loop that calls sqrt scalar",
        BuildLimit::OrderedSumsAndErrno => {
            "with -fmath-errno and without -fassociative-math, which keeps its loop scalar"
        }
    }
}

fn format_crash_cause(cause: CrashCause) -> String {
    match cause {
        CrashCause::ThreadSanitizer => {
            "-fsanitize=thread instruments the resolver, so the program crashes before main".to_owned()
        }
        CrashCause::ValueProfiling => {
            "-fprofile-generate instruments the resolver, so a static program crashes before main".to_owned()
        }
        CrashCause::NothrowDispatcher { gcc_version, .. } => format!(
            "the function may throw, but GCC {gcc_version} declares its dispatcher nothrow, so an exception can \
             end in std::terminate"
        ),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::ir::{Code, Features, Group, Unit, Variant};

    /// Returns the message of `rule` for a function `poly` in which each of `targets` contracts to FMA.
    fn format_message(rule: Rule, targets: &[&str]) -> String {
        let create_variant = |(index, target): (usize, &&str)| Variant {
            symbol: format!("poly.{target}"),
            target: (*target).to_owned(),
            features: Features(1 << index >> 1),
            code: Arc::new(Code { contracts: index > 0, ..Code::default() }),
            ..Variant::default()
        };
        let variants: Vec<_> = ["default"].iter().chain(targets).enumerate().map(create_variant).collect();
        let dispatch_order = variants.iter().rev().map(|variant| variant.target.clone()).collect();
        let group = Group { name: "poly".into(), variants, dispatch_order, ..Group::default() };
        let unit = Unit { groups: vec![group].into(), ..Unit::default() };
        let analysis = UnitAnalysis::new(&unit);
        let findings = analysis.collect_findings(&str::to_owned);
        let finding = findings.iter().find(|finding| finding.rule == rule).unwrap();
        analysis.format_finding(finding, &str::to_owned)
    }

    #[test]
    fn message_with_one_variant_is_singular() {
        assert_eq!(
            format_message(Rule::FmaResults, &["fma"]),
            "poly: variant 'fma' contracts a*b+c to FMA, so its results can differ from variant 'default'"
        );
    }

    #[test]
    fn message_with_shared_evidence_has_one_plural_clause() {
        assert_eq!(
            format_message(Rule::FmaResults, &["fma", "fma4"]),
            "poly: variants 'fma', 'fma4' contract a*b+c to FMA, so their results can differ from variant 'default'"
        );
    }

    #[test]
    fn redundant_message_names_duplicate() {
        assert_eq!(
            format_message(Rule::Redundant, &["fma"]),
            "poly has 1 redundant variant: 'fma' (identical to 'default')"
        );
    }
}
